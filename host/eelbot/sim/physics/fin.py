"""One of the head's fins: a flat plate that its own motor turns about the head's y axis."""

import math

from eelbot.model.robot import Robot

from ..constants import STEP_S
from .motor import Gearmotor
from .shape import least_mass_kg
from .spatial import add6, force_at, read6, velocity_at, write6
from .spring import Spring
from .tree import BASE, Tree

_LIFT_SLOPE = 3.0  # per radian
_BROADSIDE_DRAG = 1.2
_EDGEWISE_DRAG = 0.02
_PRESSURE_BEHIND_HINGE = 0.1  # in chords, so that a free fin trails in the flow
_STILL_M_S = 1e-9


class FinModel:
    """`side` is -1 for port and 1 for starboard. A positive angle raises the leading edge."""

    def __init__(
        self, robot: Robot, tree: Tree, side: float, motor: Gearmotor, stall_nm: float
    ) -> None:
        fins, density = robot.fins, robot.water.density_kg_m3
        chord_m = math.sqrt(fins.area_m2)  # taken to be square
        self.motor = motor
        self.stops = Spring(0, 0, math.radians(fins.stop_deg), stall_nm)
        self._x_m = fins.ahead_m - robot.head.length_m / 2
        self._y_m = side * fins.outboard_m
        self._arm_m = _PRESSURE_BEHIND_HINGE * chord_m
        self._pressure_kg_m = density * fins.area_m2 / 2
        added_kg = density * math.pi * chord_m**3 / 4
        self._inertia_kg_m2 = added_kg * (chord_m**2 / 32 + self._arm_m**2)
        # The water's force is explicit: a huge fin on a tiny head must not reverse it in one step.
        head_kg = least_mass_kg(tree.inertia[BASE], (self._x_m, self._y_m, 0))
        self._most_drag_kg_s = head_kg / (2 * STEP_S)

    def step(self, tree: Tree, wet: float) -> None:
        """Add the water's force to the head, and turn the fin for one step."""
        motor = self.motor
        sin, cos = math.sin(motor.angle_rad), math.cos(motor.angle_rad)
        point_m = (self._x_m - self._arm_m * cos, self._y_m, self._arm_m * sin)
        u, _, w = velocity_at(read6(tree.motion, BASE), point_m)
        along = u * cos - w * sin
        across = u * sin + w * cos + self._arm_m * motor.speed_rad_s
        flow = math.sqrt(along * along + across * across) + _STILL_M_S

        lifting = _LIFT_SLOPE * along * along / flow + _BROADSIDE_DRAG * abs(across)
        along_kg_s = min(self._pressure_kg_m * _EDGEWISE_DRAG * flow, self._most_drag_kg_s)
        across_kg_s = min(along_kg_s + self._pressure_kg_m * lifting, self._most_drag_kg_s)
        along_n, across_n = -wet * along_kg_s * along, -wet * across_kg_s * across
        force_n = (along_n * cos + across_n * sin, 0.0, across_n * cos - along_n * sin)
        write6(tree.force, BASE, add6(read6(tree.force, BASE), force_at(force_n, point_m), 1.0))

        motor_nm, motor_kg_m2 = motor.load()
        inertia_kg_m2 = motor_kg_m2 + self._inertia_kg_m2
        hinge_nm = self._arm_m * across_n
        free_rad_s = motor.speed_rad_s + STEP_S * (motor_nm + hinge_nm) / inertia_kg_m2
        stop_nm, stop_kg_m2 = self.stops.load(motor.angle_rad, free_rad_s)
        motor.finish(free_rad_s + STEP_S * stop_nm / (inertia_kg_m2 + stop_kg_m2))
        motor.angle_rad += STEP_S * motor.speed_rad_s
