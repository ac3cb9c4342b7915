"""A model as the text of one URDF file, which needs no other."""

import math
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from numpy.typing import ArrayLike

from eelbot.sim.physics.shape import Solid
from eelbot.sim.physics.spatial import ZERO3, Array, Vector

from .model import Z_AXIS, Box, Model, Mount, Primitive, UrdfLink, rotation_about

_Z_TO_X_RAD = (0.0, math.pi / 2, 0.0)  # URDF's cylinders lie along z


def as_urdf(model: Model, floating: bool) -> str:
    """If `floating`, the root hangs from a link named `world` by a floating joint."""
    robot = Element("robot", name=model.name)
    robot.append(ElementTree.Comment(f" {model.remark} "))
    # Else MuJoCo drops the visuals, and merges the root into the world, mass and all.
    SubElement(SubElement(robot, "mujoco"), "compiler", fusestatic="false", discardvisual="false")
    for colour in sorted({link.colour for link in model.links if link.visuals}):
        rgba = [round(byte / 255, 3) for byte in bytes.fromhex(colour[1:] + "ff")]
        SubElement(SubElement(robot, "material", name=_paint(colour)), "color", rgba=_text(rgba))
    if floating:
        SubElement(robot, "link", name="world")
        _add_joint(robot, "floating_base", "floating", "world", model.links[0].name)
    for link in model.links:
        _add_link(robot, link)
        if link.mount:
            _add_mount(robot, link.mount, link.name)
    ElementTree.indent(robot)
    return f'<?xml version="1.0"?>\n{ElementTree.tostring(robot, "unicode")}\n'


def _add_link(robot: Element, link: UrdfLink) -> None:
    element = SubElement(robot, "link", name=link.name)
    if link.solid:
        _add_inertial(element, link.solid)
    for primitive in link.visuals:
        visual = _add_primitive(element, "visual", primitive)
        SubElement(visual, "material", name=_paint(link.colour))
    for primitive in link.collisions:
        _add_primitive(element, "collision", primitive)


def _add_inertial(link: Element, solid: Solid) -> None:
    inertial = SubElement(link, "inertial")
    _add_origin(inertial, solid.centre_m, ZERO3)
    SubElement(inertial, "mass", value=_text(solid.mass_kg))
    entries = {
        f"i{'xyz'[row]}{'xyz'[column]}": _text(solid.central_kg_m2[row, column])
        for row in range(3)
        for column in range(row, 3)
    }
    SubElement(inertial, "inertia", entries)


def _add_primitive(link: Element, role: str, primitive: Primitive) -> Element:
    element = SubElement(link, role)
    _add_origin(element, primitive.centre_m, ZERO3 if isinstance(primitive, Box) else _Z_TO_X_RAD)
    geometry = SubElement(element, "geometry")
    if isinstance(primitive, Box):
        SubElement(geometry, "box", size=_text(primitive.size_m))
    else:
        radius, length = _text(primitive.radius_m), _text(primitive.length_m)
        SubElement(geometry, "cylinder", radius=radius, length=length)
    return element


def _add_mount(robot: Element, mount: Mount, child: str) -> None:
    kind = "revolute" if mount.limit else "continuous" if mount.axis else "fixed"
    joint = _add_joint(robot, mount.name, kind, mount.parent, child)
    _add_origin(joint, mount.offset_m, _roll_pitch_yaw_rad(mount.rotation))
    if mount.axis:
        SubElement(joint, "axis", xyz=_text(mount.axis))
    if limit := mount.limit:
        stops = {"lower": _text(-limit.stop_rad), "upper": _text(limit.stop_rad)}
        effort, velocity = _text(limit.effort_nm), _text(limit.speed_rad_s)
        SubElement(joint, "limit", stops, effort=effort, velocity=velocity)
    if mount.damping_nm_s_per_rad:
        SubElement(joint, "dynamics", damping=_text(mount.damping_nm_s_per_rad))


def _add_joint(robot: Element, name: str, kind: str, parent: str, child: str) -> Element:
    joint = SubElement(robot, "joint", name=name, type=kind)
    SubElement(joint, "parent", link=parent)
    SubElement(joint, "child", link=child)
    return joint


def _add_origin(element: Element, position_m: ArrayLike, angles_rad: Vector) -> None:
    SubElement(element, "origin", xyz=_text(position_m), rpy=_text(angles_rad))


def _roll_pitch_yaw_rad(rotation: Array) -> Vector:
    """URDF's angles: the rotation is Rz(yaw) Ry(pitch) Rx(roll), the reverse of a wrist's order."""
    yaw = math.atan2(rotation[1, 0], rotation[0, 0])
    # With the yaw taken out first, a pitch of 90 degrees is no special case.
    rest = rotation_about(Z_AXIS, -math.degrees(yaw)) @ rotation
    return math.atan2(-rest[1, 2], rest[1, 1]), math.atan2(-rest[2, 0], rest[0, 0]), yaw


def _paint(colour: str) -> str:
    return f"paint_{colour[1:]}"


def _text(numbers: ArrayLike) -> str:
    """Every digit, since a long chain adds up the rounding of all its joints."""
    return " ".join(repr(float(x) + 0.0).removesuffix(".0") for x in np.ravel(numbers))
