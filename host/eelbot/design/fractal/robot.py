"""A fractal robot of uniform rods: its geometry, its URDF, and its forward dynamics."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from eelbot.common.errors import InputError
from eelbot.sim.physics.shape import Solid
from eelbot.sim.physics.spatial import Array
from eelbot.sim.physics.tree import Joint, Tree

from ..urdf.model import X_AXIS, Z_AXIS, Cylinder, Model, Mount, UrdfLink, rotation_about
from ..urdf.writer import as_urdf
from .rules import RULES, Rod, checked

# Both assumed.
_MASS_KG = 1.0  # of the whole robot
_RADIUS_SHARE = 0.1  # of the shortest rod's length


class Fractal:
    """Tetra, Ball or Dill: 1 m long along x, 1 kg, and folded when every joint is at zero.

    Joint j, from 1, turns link j about that link's z axis. Link 0 starts at the origin, along x.
    """

    def __init__(self, name: str, level: int | None = None) -> None:
        self.name, self.level = checked(name, level)
        rods = RULES[self.name].rods(self.level)
        ends = rod_ends(rods)
        # Tetra's rule gives it that length, and scaling would hide a failure to close.
        scale_m = 1.0 if self.name == "tetra" else 1 / float(np.ptp(ends[..., 0]))
        self._rods = [replace(r, length=scale_m * r.length, along=scale_m * r.along) for r in rods]
        self._radius_m = _RADIUS_SHARE * min(rod.length for rod in self._rods)
        self.links = len(rods)
        self.parents = [rod.parent for rod in rods]
        self.depths = [0]  # the number of joints between each link and link 0
        for parent in self.parents[1:]:
            self.depths.append(self.depths[parent] + 1)
        self.ends_m = scale_m * ends  # of each link: where it starts, and where it ends
        self.tip = self.ends_m[-1, 1]

    def __repr__(self) -> str:
        return f"Fractal({self.name!r}, {self.level})"

    def urdf(self, *, floating: bool = False) -> str:
        """The text of a URDF file. `floating` adds a floating joint to the world."""
        links = []
        for number, (rod, solid) in enumerate(zip(self._rods, self._solids(), strict=True)):
            offset_m, fold = (rod.along, 0, 0), _fold(rod)
            mount = Mount(f"joint{number}", f"link{rod.parent}", offset_m, Z_AXIS, fold)
            cylinder = Cylinder((rod.length / 2, 0, 0), self._radius_m, rod.length)
            links.append(UrdfLink(f"link{number}", solid, mount if number else None, (cylinder,)))
        remark = f"Written by eelbot. Folded at zero angles. Assumed: {RULES[self.name].assumed}."
        return as_urdf(Model(f"{self.name}{self.level}", remark, tuple(links)), floating)

    def accelerations(
        self, angles_rad: ArrayLike = 0, speeds_rad_s: ArrayLike = 0, torques_nm: ArrayLike = 0
    ) -> Array:
        """Floating free with no gravity, at an instant when link 0 is at rest at the origin.

        Each argument is one number, or one for each joint. The result is link 0's linear and
        angular acceleration, then the joints': the order of MuJoCo's `qacc`.
        """
        tree = self._tree()
        _fill(tree.angle_rad, angles_rad, "angles_rad")
        _fill(tree.speed_rad_s, speeds_rad_s, "speeds_rad_s")
        _fill(tree.torque_nm, torques_nm, "torques_nm")
        tree.place()
        tree.accelerate()
        angular, linear, joints = np.split(tree.acceleration, [3, 6])
        return np.concatenate([linear, angular, joints])

    def _tree(self) -> Tree:
        return Tree(_joints(self._rods), [solid.inertia for solid in self._solids()])

    def _solids(self) -> list[Solid]:
        kg_per_m = _MASS_KG / math.fsum(rod.length for rod in self._rods)
        solids = []
        for rod in self._rods:
            mass_kg = kg_per_m * rod.length
            across_m2 = self._radius_m**2 / 4 + rod.length**2 / 12
            central_kg_m2 = mass_kg * np.diag([self._radius_m**2 / 2, across_m2, across_m2])
            solids.append(Solid(mass_kg, np.array([rod.length / 2, 0, 0]), central_kg_m2))
        return solids


def rod_ends(rods: list[Rod]) -> Array:
    """Where each rod starts and ends, with every joint at zero."""
    tree = Tree(_joints(rods), np.zeros((len(rods), 6, 6)))
    spans = tree.rotation[:, :, 0] * [[rod.length] for rod in rods]
    return np.stack([tree.offset_m, tree.offset_m + spans], axis=1)


def _joints(rods: list[Rod]) -> list[Joint]:
    return [Joint(rod.parent, (rod.along, 0, 0), Z_AXIS, _fold(rod)) for rod in rods[1:]]


def _fold(rod: Rod) -> Array:
    return rotation_about(X_AXIS, rod.skew_deg) @ rotation_about(Z_AXIS, rod.fold_deg)


def _fill(target: Array, values: ArrayLike, name: str) -> None:
    wanted = f"{name} must be one finite number, or one for each of the {len(target)} joints"
    try:
        target[:] = values
    except (TypeError, ValueError, OverflowError):
        raise InputError(wanted) from None
    if not np.isfinite(target).all():
        raise InputError(wanted)
