"""One wrist: three motors that turn three joints of the tree through the crank linkage."""

import math

import numpy as np

from eelbot.model.robot.linkage import anchor_from_sines, closure, moments

from .motor import Gearmotor
from .spatial import ZERO3, Vector, add3, dot3, read3, write3
from .tree import Tree

YAW, PITCH, ROLL = range(3)
_LEG_SIDES = (-1.0, 1.0)  # dorsal, ventral
_ROLL_MOTOR = 2
# The stops yield, and just past a corner of the box a leg is at full stretch, where its leverage
# is infinite. From here on it is held finite, as a real rod's give would hold it.
_MIN_DISCRIMINANT = 0.01


def _sin_cos_of_double(rise: float, run: float) -> tuple[float, float]:
    """The sine and cosine of twice the angle that has this slope."""
    scale = 1.0 / (rise * rise + run * run)
    return 2.0 * rise * run * scale, (run * run - rise * rise) * scale


class WristModel:
    """`first_joint` is the yaw joint; pitch and roll follow it."""

    def __init__(self, first_joint: int, ratio: float, motors: tuple[Gearmotor, ...]) -> None:
        self.motors = motors
        self._first_joint = first_joint
        self._ratio = ratio
        self._jacobian = np.zeros((3, 3))  # crank speeds from joint speeds
        self._jacobian[_ROLL_MOTOR, ROLL] = 1.0

    def follow(self, tree: Tree) -> None:
        """Bring the cranks to where the joints are."""
        first = self._first_joint
        yaw, pitch = tree.sin_cos(first + YAW), tree.sin_cos(first + PITCH)
        roll = tree.sin_cos(first + ROLL)
        for leg in range(len(_LEG_SIDES)):
            side = _LEG_SIDES[leg]
            point = anchor_from_sines(side, yaw, pitch, roll)
            p, g, discriminant = closure(self._ratio, side, point)
            root = math.sqrt(max(discriminant, _MIN_DISCRIMINANT))
            rise, run = point[1] - g, p + root  # the slope of half the crank's angle
            self.motors[leg].angle_rad = 2.0 * math.atan2(rise, run)
            crank = _sin_cos_of_double(rise, run)
            by_yaw, by_pitch, by_roll = moments(self._ratio, side, crank, point, pitch, roll)
            write3(self._jacobian, leg, (by_yaw / root, by_pitch / root, by_roll / root))
        self.motors[_ROLL_MOTOR].angle_rad = tree.angle_rad[first + ROLL]
        speeds = self._joint_speeds(tree)
        for m in range(3):
            self.motors[m].speed_rad_s = dot3(read3(self._jacobian, m), speeds)

    def load(self, tree: Tree) -> None:
        """Add the motors' torque (J' t) and inertia (J' I J) to the joints."""
        torque_nm = yaw_row = pitch_row = roll_row = ZERO3
        for m in range(3):
            motor_nm, motor_kg_m2 = self.motors[m].load()
            levers = read3(self._jacobian, m)
            yaw, pitch, roll = levers
            torque_nm = add3(torque_nm, levers, motor_nm)
            # A row of pivots runs from the diagonal leftward: see `Recursion`.
            yaw_row = add3(yaw_row, (yaw, 0.0, 0.0), yaw * motor_kg_m2)
            pitch_row = add3(pitch_row, (pitch, yaw, 0.0), pitch * motor_kg_m2)
            roll_row = add3(roll_row, (roll, pitch, yaw), roll * motor_kg_m2)
        for axis, row in enumerate((yaw_row, pitch_row, roll_row)):
            joint = self._first_joint + axis
            tree.torque_nm[joint] += torque_nm[axis]
            write3(tree.pivot_kg_m2, joint, add3(read3(tree.pivot_kg_m2, joint), row, 1.0))

    def finish(self, tree: Tree) -> float:
        """Close the step with the Jacobian that it was taken with. Returns the shaft power."""
        speeds, shaft_w = self._joint_speeds(tree), 0.0
        for m in range(3):
            self.motors[m].finish(dot3(read3(self._jacobian, m), speeds))
            shaft_w += self.motors[m].shaft_w
        return shaft_w

    def _joint_speeds(self, tree: Tree) -> Vector:
        first, speeds = self._first_joint, tree.speed_rad_s
        return speeds[first + YAW], speeds[first + PITCH], speeds[first + ROLL]
