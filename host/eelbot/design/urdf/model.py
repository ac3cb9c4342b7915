"""The links, joints and shapes of a URDF model, as plain dataclasses."""

from dataclasses import dataclass, field

import numpy as np

from eelbot.sim.physics.shape import Solid
from eelbot.sim.physics.spatial import Array, Vector, turn

X_AXIS, Y_AXIS, Z_AXIS = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)


def rotation_about(axis: Vector, angle_deg: float) -> Array:
    return np.array(turn(axis, np.radians(angle_deg)))


@dataclass(frozen=True)
class Box:
    centre_m: Vector
    size_m: Vector


@dataclass(frozen=True)
class Cylinder:
    """It lies along its link's x axis."""

    centre_m: Vector
    radius_m: float
    length_m: float


Primitive = Box | Cylinder


@dataclass(frozen=True)
class Limit:
    stop_rad: float  # either way
    effort_nm: float
    speed_rad_s: float


@dataclass(frozen=True)
class Mount:
    """The joint that carries a link. With no axis it is fixed; with no limit it turns freely."""

    name: str
    parent: str
    offset_m: Vector  # in the parent's axes
    axis: Vector | None  # in the link's own axes
    rotation: Array = field(default_factory=lambda: np.eye(3))  # link to parent, at angle 0
    limit: Limit | None = None
    damping_nm_s_per_rad: float = 0.0
    stiffness_nm_per_rad: float = 0.0  # URDF has no place for it


@dataclass(frozen=True)
class UrdfLink:
    name: str
    solid: Solid | None = None
    mount: Mount | None = None
    visuals: tuple[Primitive, ...] = ()
    collisions: tuple[Primitive, ...] = ()
    colour: str = "#2b6f8e"


@dataclass(frozen=True)
class Model:
    """The first link is the root, and a parent comes before its children."""

    name: str
    remark: str
    links: tuple[UrdfLink, ...]

    @property
    def mass_kg(self) -> float:
        return sum(link.solid.mass_kg for link in self.links if link.solid)

    @property
    def hinges(self) -> list[Mount]:
        return [link.mount for link in self.links if link.mount and link.mount.axis]
