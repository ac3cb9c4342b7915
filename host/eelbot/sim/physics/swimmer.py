"""The physics of the whole robot in water: takes the motors' voltages, and steps the motion."""

import math

import numpy as np
from numpy.typing import ArrayLike

from eelbot.model.robot import Robot
from eelbot.model.scenario.place import Current, Launch, Pool

from ..constants import GRAVITY_M_S2, STEP_S
from .anatomy import build_joints, build_rims, build_segments, build_springs, build_tree
from .battery import Pack
from .contact import Walls
from .fin import FinModel
from .motor import Gearmotor
from .spatial import (
    ZERO3,
    X,
    Y,
    Z,
    add3,
    cross,
    dot3,
    read6,
    read_rotation,
    rotate,
    turn,
    velocity_at,
    write3,
)
from .tree import BASE
from .wrist import WristModel

_FIN_SIDES = (-1.0, 1.0)  # port, starboard
_HEAD = 0  # among the segments


class Swimmer:
    """A robot at rest in the water, at its launch. All its velocities are through the water.

    Motors are numbered from 0: the port fin, the starboard fin, then q1, q2 and q3 of each
    vertebra. Write `volts` and `connected`, call `step`, and read the rest. Arrays change in place.
    """

    def __init__(
        self,
        robot: Robot,
        joints_rad: ArrayLike | None = None,
        launch: Launch | None = None,
        pool: Pool | None = None,
        current: Current | None = None,
    ) -> None:
        self._build(robot)
        launch, current = launch or Launch(), current or Current()
        self._drift_north_m = STEP_S * current.north_m_s
        self._drift_east_m = STEP_S * current.east_m_s
        mass_kg = sum(segment.mass_kg for segment in self.segments)
        self.walls = Walls(
            pool, build_rims(robot), mass_kg, (current.north_m_s, current.east_m_s, 0)
        )
        tree, count, wrist_joints = self.tree, len(self.motors), 3 * robot.vertebrae

        self.volts = np.zeros(count)  # positive raises the angle; 0 shorts the windings
        self.connected = np.ones(count, np.bool_)  # False leaves the windings open

        self.angle_rad = np.zeros(count)  # of each crank or fin
        self.play_rad = np.zeros(count)  # by which its motor, and so its encoder, is ahead of that
        self.speed_rad_s = np.zeros(count)  # of each motor, in its crank's terms
        self.joints_rad = np.zeros((robot.vertebrae, 3))  # see `WristModel.joint_rad`
        self.tail_rad = tree.angle_rad[wrist_joints:]
        # The middle of the head: its pose in the world, and its motion in its own axes.
        self.position_m = tree.position_m
        self.rotation = tree.rotation[BASE]
        self.spin_rad_s, self.velocity_m_s = tree.motion[BASE].reshape(2, 3)
        self.specific_force_m_s2 = np.zeros(3)
        self.forward_speed_m_s = 0.0  # of the mass centre, along the body's mean axis
        self.mechanical_power_w = 0.0  # of the cranks, after gear friction
        self.electrical_power_w = 0.0  # of the motors

        self.position_m[:] = launch.north_m, launch.east_m, launch.depth_m
        self.rotation[:] = turn((0.0, 0.0, 1.0), math.radians(launch.heading_deg))
        if joints_rad is not None:
            self.joints_rad[:] = joints_rad
            for wrist, joint_rad in zip(self.wrists, self.joints_rad, strict=True):
                wrist.bend(tree, joint_rad, robot.wrist.stops_rad)
        tree.place()
        for wrist in self.wrists:
            wrist.follow(tree)
        self._update_outputs()

    def right_itself(self) -> None:
        """Tilt the body about its head until its keels hang down, as they would in time."""
        tree = self.tree
        keels = [s.mass_kg * s.mass_z_m * tree.rotation[s.link, :, Z] for s in self.segments]
        x, y, z = np.sum(keels, axis=0)
        if sideways := math.hypot(x, y):
            tilt = np.array(turn((y / sideways, -x / sideways, 0.0), math.atan2(sideways, z)))
            self.rotation[:] = tilt @ self.rotation
            tree.place()

    def _build(self, robot: Robot) -> None:
        places = [place for node in range(robot.nodes + 1) for place in robot.motors_of(node)]
        self.motors = tuple(Gearmotor(robot.motor_at(*place)) for place in places)
        fin_motors, cranks = self.motors[: len(_FIN_SIDES)], self.motors[len(_FIN_SIDES) :]
        self.battery = Pack(robot.battery, boards=robot.nodes + 1)
        stall_nm = max(motor.stall_nm(self.battery.full_v) for motor in self.motors)

        self.segments = build_segments(robot)
        self.tree = build_tree(build_joints(robot), self.segments)
        self.springs = build_springs(robot, stall_nm)
        self.wrists = tuple(
            WristModel(first, robot.wrist.ratio, cranks[first : first + 3], robot.is_reversed(v))
            for v, first in enumerate(range(0, len(cranks), 3), 1)
        )
        self.fins = tuple(
            FinModel(robot, self.tree, side, motor, stall_nm)
            for side, motor in zip(_FIN_SIDES, fin_motors, strict=True)
        )

    def current_a(self, motor: int, volts: float) -> float:
        """The current that those volts would drive at the motor's present speed."""
        return self.motors[motor].current_a(volts) if self.connected[motor] else 0.0

    def step(self) -> None:
        """Advance by `STEP_S`."""
        tree, motors, wrists = self.tree, self.motors, self.wrists
        for i in range(len(motors)):
            motors[i].connect(self.volts[i], self.connected[i])
        for i in range(len(self.segments)):
            self.segments[i].load(tree)
        for i in range(len(self.fins)):
            self.fins[i].step(tree, self.segments[_HEAD].wet)
        for i in range(len(self.springs)):
            torque_nm, pivot_kg_m2 = self.springs[i].load(tree.angle_rad[i], tree.speed_rad_s[i])
            tree.torque_nm[i] = torque_nm
            write3(tree.pivot_kg_m2, i, (pivot_kg_m2, 0.0, 0.0))
        for i in range(len(wrists)):
            wrists[i].load(tree)

        tree.gather()
        if self.walls.are_present:
            self.walls.load(tree)
        tree.solve()
        tree.advance(STEP_S)
        tree.position_m[X] += self._drift_north_m
        tree.position_m[Y] += self._drift_east_m
        tree.place()

        self.mechanical_power_w = 0.0
        for i in range(len(wrists)):
            self.mechanical_power_w += wrists[i].finish(tree)
            wrists[i].follow(tree)
        self._update_outputs()
        motors_w_per_v = 0.0
        for i in range(len(motors)):
            motors_w_per_v += motors[i].drawn_w_per_v(self.battery.volts)
        self.battery.supply(self.electrical_power_w, STEP_S, motors_w_per_v)

    def _update_outputs(self) -> None:
        """Fill the outputs that are not views of the tree's own state."""
        tree = self.tree
        self.electrical_power_w = 0.0
        for i in range(len(self.motors)):
            motor = self.motors[i]
            self.angle_rad[i], self.play_rad[i] = motor.angle_rad, motor.play_rad
            self.speed_rad_s[i] = motor.own_rad_s()
            self.electrical_power_w += motor.drawn_w
        for i in range(len(self.wrists)):
            write3(self.joints_rad, i, self.wrists[i].joint_rad(tree))

        motion = read6(tree.motion, BASE)
        turning = cross(motion[:3], motion[3:])
        for k in range(3):
            gravity = GRAVITY_M_S2 * tree.rotation[BASE, Z, k]
            self.specific_force_m_s2[k] = tree.acceleration[3 + k] + turning[k] - gravity

        momentum, forward, mass_kg = ZERO3, ZERO3, 0.0
        for i in range(len(self.segments)):
            segment = self.segments[i]
            rows = read_rotation(tree.rotation, segment.link)
            velocity = velocity_at(read6(tree.motion, segment.link), segment.mass_centre_m())
            momentum = add3(momentum, rotate(rows, velocity), segment.mass_kg)
            forward = add3(forward, (rows[0][X], rows[1][X], rows[2][X]), segment.mass_kg)
            mass_kg += segment.mass_kg
        # A body curled into a ring has no forward.
        scale = mass_kg * math.sqrt(dot3(forward, forward))
        self.forward_speed_m_s = dot3(momentum, forward) / scale if scale else 0.0
