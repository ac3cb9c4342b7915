"""One of the head's fins: a flat plate that its own motor turns about the head's y axis."""

import math

from ..robot import Robot
from .constants import STEP_S
from .motor import Gearmotor
from .spatial import add6, force_at, read6, velocity_at, write6
from .spring import Spring
from .tree import BASE, Tree

_LIFT_SLOPE = 3.0  # per radian
_BROADSIDE_DRAG = 1.2
_EDGEWISE_DRAG = 0.02
_PRESSURE_BEHIND_HINGE = 0.1  # in chords, so that a free fin trails in the flow
_STILL_M_S = 1e-9


class Fin:
    """`side` is -1 for port and 1 for starboard. A positive angle raises the leading edge."""

    def __init__(self, robot: Robot, side: float, motor: Gearmotor, stops: Spring) -> None:
        fins, density = robot.fins, robot.water.density_kg_m3
        chord_m = math.sqrt(fins.area_m2)  # taken to be square
        self.motor = motor
        self.stops = stops
        self._x_m = fins.ahead_m - robot.head.length_m / 2
        self._y_m = side * fins.outboard_m
        self._arm_m = _PRESSURE_BEHIND_HINGE * chord_m
        self._pressure_kg_m = density * fins.area_m2 / 2
        added_kg = density * math.pi * chord_m**3 / 4
        self._inertia_kg_m2 = added_kg * (chord_m**2 / 32 + self._arm_m**2)

    def step(self, tree: Tree, wet: float) -> None:
        """Add the water's force to the head, and turn the fin for one step."""
        motor = self.motor
        sin, cos = math.sin(motor.angle_rad), math.cos(motor.angle_rad)
        point_m = (self._x_m - self._arm_m * cos, self._y_m, self._arm_m * sin)
        u, _, w = velocity_at(read6(tree.motion, BASE), point_m)
        along = u * cos - w * sin
        across = u * sin + w * cos + self._arm_m * motor.speed_rad_s
        flow = math.sqrt(along * along + across * across) + _STILL_M_S

        pressure_kg_m = wet * self._pressure_kg_m
        lifting = _LIFT_SLOPE * along * along / flow + _BROADSIDE_DRAG * abs(across)
        along_n = -pressure_kg_m * _EDGEWISE_DRAG * flow * along
        across_n = -pressure_kg_m * (_EDGEWISE_DRAG * flow + lifting) * across
        force_n = (along_n * cos + across_n * sin, 0.0, across_n * cos - along_n * sin)
        write6(tree.force, BASE, add6(read6(tree.force, BASE), force_at(force_n, point_m), 1.0))

        motor_nm, motor_kg_m2 = motor.load()
        stop_nm, stop_kg_m2 = self.stops.load(motor.angle_rad, motor.speed_rad_s)
        torque_nm = motor_nm + stop_nm + self._arm_m * across_n
        inertia_kg_m2 = motor_kg_m2 + stop_kg_m2 + self._inertia_kg_m2
        motor.finish(motor.speed_rad_s + STEP_S * torque_nm / inertia_kg_m2)
        motor.angle_rad += STEP_S * motor.speed_rad_s
