"""One simulated board: it serves the firmware's `Io` as `eelfw.board` asks."""

import numpy as np

from eelfw.board import Io

from ...physics import Swimmer
from ...robot import Robot
from .controller import Controller
from .crystal import Crystal
from .drivers import Drivers
from .noise import Noise

_SEND_NS = (20_000.0, 40_000.0)  # assumed: from the timer's interrupt to a frame's hand-over


class Board:
    def __init__(
        self,
        io: Io,
        swimmer: Swimmer,
        robot: Robot,
        node: int,
        seeds: np.random.Generator,
        boot_ns: int,
    ) -> None:
        self._noise = Noise(seeds)
        self.crystal = Crystal(seeds, robot.boards.clock_ppm, boot_ns)
        self.can1 = Controller(io.bus1, self.crystal)
        self.can2 = Controller(io.bus2, self.crystal)
        self.drivers = Drivers(io.motors, swimmer, robot, node, self._noise)
        self.now_us = 0  # `ticks_us` at the last tick

    def begin_tick(self, now_ns: float, into_step_ns: float) -> None:
        self.crystal.tick()
        self.now_us = self.crystal.ticks_us(now_ns)
        ready_ns = now_ns + _SEND_NS[0] + (_SEND_NS[1] - _SEND_NS[0]) * self._noise.uniform()
        self.can1.serve(ready_ns)
        self.can2.serve(ready_ns)
        self.drivers.sample(into_step_ns)
