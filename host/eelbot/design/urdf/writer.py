"""Write a model as one self-contained URDF file, by the template urdf.xml."""

import math

import numpy as np
from numpy.typing import ArrayLike

from eelbot.sim.physics.spatial import Array, Vector
from eelbot.web.pages import render

from .model import Z_AXIS, Model, rotation_about


def as_urdf(model: Model, floating: bool) -> str:
    """If `floating`, the root hangs from a link named `world` by a floating joint."""
    materials = {
        colour: [round(byte / 255, 3) for byte in bytes.fromhex(colour[1:] + "ff")]
        for colour in sorted({link.colour for link in model.links if link.visuals})
    }
    values = {"model": model, "floating": floating, "materials": materials}
    return render("design/urdf/urdf.xml", **values, text=_text, rpy=_roll_pitch_yaw_rad).decode()


def _roll_pitch_yaw_rad(rotation: Array) -> Vector:
    """URDF's angles: the rotation is Rz(yaw) Ry(pitch) Rx(roll), the reverse of a wrist's order."""
    yaw = math.atan2(rotation[1, 0], rotation[0, 0])
    # With the yaw taken out first, a pitch of 90 degrees is no special case.
    rest = rotation_about(Z_AXIS, -math.degrees(yaw)) @ rotation
    return math.atan2(-rest[1, 2], rest[1, 1]), math.atan2(-rest[2, 0], rest[0, 0]), yaw


def _text(numbers: ArrayLike) -> str:
    """Every digit, since a long chain adds up the rounding of all its joints."""
    return " ".join(repr(float(x) + 0.0).removesuffix(".0") for x in np.ravel(numbers))
