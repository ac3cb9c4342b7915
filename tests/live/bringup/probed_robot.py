"""A small simulated robot and a probe client, with the physics seen at every millisecond."""

import numpy as np

from eelbot.live.bringup.client import ProbeClient
from eelbot.live.bringup.motors import motor_named, motors_of
from eelbot.sim.connection import SimulatedConnection
from support.pool import Pool

OHMS = 91.4


class ProbedRobot(Pool):
    def __init__(self, at=(), fault=(), robot=None, **scenario):
        super().__init__(at, fault, {"vertebrae": 3} | (robot or {}), **scenario)
        self.client = ProbeClient(self)
        self.spoil = lambda frames: frames  # on their way up
        self._connection = SimulatedConnection(self.simulation)
        self._seen = []

    @property
    def now_s(self):
        return self.world.now_ms / 1000

    def exchange(self, frames, wait_s):
        heard, swimmer = [], self.world.swimmer
        for ms in range(round(1000 * wait_s)):
            heard += self._connection.exchange([] if ms else frames, 0.001)
            self._seen.append((self.volts, np.degrees(swimmer.angle_rad), swimmer.speed_rad_s + 0))
            self._seen[-1] += (swimmer.volts + 0,)
        return self.spoil(heard)

    def motor(self, name):
        return motor_named(self.robot, name)

    def index(self, name):
        return motors_of(self.robot).index(self.motor(name))

    def seen(self, name):
        """Its true angle and current at every millisecond so far."""
        _, deg, rad_s, volts = np.array(self._seen)[:, :, self.index(name)].T
        return deg, (volts - 0.0435 * 400 * rad_s) / OHMS

    def driven(self):
        """The names of the motors that have ever had a voltage."""
        on = np.array(self._seen)[:, 0].any(axis=0)
        return [motor.name for motor, is_on in zip(motors_of(self.robot), on, strict=True) if is_on]

    def driven_ms(self, for_s):
        """Wait, and return when a motor last had a voltage; 0 if never."""
        self.exchange([], for_s)
        on = np.array(self._seen[-round(1000 * for_s) :])[:, 0].any(axis=1)
        return int(np.flatnonzero(on).max(initial=-1)) + 1

    def start(self, name, current_a=0.06):
        """Return a function that keeps the jog going."""
        motor = self.motor(name)
        ticket = self.client.ticket(motor.node)

        def keep():
            self.client.drive(motor, ticket, current_a)

        keep()
        self.exchange([], 0.05)
        keep()
        assert self.volts[self.index(name)] > 0
        return keep
