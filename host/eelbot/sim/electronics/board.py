"""One board's hardware: its peripherals, watchdog and resets, behind the firmware's `Io`."""

import math

import numpy as np

from eelbot.model.robot import Robot
from eelfw.core.can import codes
from eelfw.core.ports import WATCHDOG_MS, Io

from ..physics import Swimmer
from .controller import CanController
from .crystal import Crystal
from .drivers import MotorDrivers
from .noise import Noise

_SEND_NS = (20_000.0, 40_000.0)  # assumed: from the timer's interrupt to a frame's hand-over
_BOOT_NS = 400e6  # assumed
PAGE_WRITE_NS = 43e6  # assumed; no interrupt runs meanwhile


class BoardModel:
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
        self.io = io
        self.crystal = Crystal(seeds, robot.boards.clock_ppm, boot_ns)
        self.can1 = CanController(io.bus1, self.crystal)
        self.can2 = CanController(io.bus2, self.crystal)
        self.drivers = MotorDrivers(io.motors, swimmer, robot, node, self._noise)
        self.has_leak_probe = robot.has_leak_probe(node)
        self.now_us = 0  # `ticks_us` at the last tick
        self.timer_ns = math.inf  # when its backend wants `serve` called; a reset cancels that
        self.is_hung = False  # No tick runs, and the outputs stay as they are.
        self.is_down = False  # in reset, or booting
        self.is_held = False  # in reset, until this is false
        self.is_torn = False  # The reset came during a write to flash.
        self._busy_until_ns = -math.inf  # booting, or writing
        self._fed_ns = math.inf
        self.watchdog_ns = WATCHDOG_MS * 1e6

    def is_running(self, now_ns: float) -> bool:
        return not (self.is_down or self.is_hung or now_ns < self._busy_until_ns)

    def begin_tick(self, now_ns: float, into_step_ns: float) -> None:
        self.now_us = self.crystal.ticks_us(now_ns)
        ready_ns = now_ns + _SEND_NS[0] + (_SEND_NS[1] - _SEND_NS[0]) * self._noise.uniform()
        self.can1.serve(ready_ns)
        self.can2.serve(ready_ns)
        self.drivers.sample(into_step_ns)

    def feed_watchdog(self, now_ns: float) -> None:
        self._fed_ns = now_ns

    def check_watchdog(self, now_ns: float) -> None:
        if now_ns - self._fed_ns > self.watchdog_ns:
            self.reset(codes.RESET_WATCHDOG, now_ns)

    def write_flash(self, pages: int, now_ns: float) -> None:
        self._busy_until_ns = now_ns + pages * PAGE_WRITE_NS
        self.can1.masked_until_ns = self.can2.masked_until_ns = self._busy_until_ns

    def reset(self, cause: int, now_ns: float) -> None:
        if not self.is_down:
            self.is_torn = now_ns < self._busy_until_ns
        self.is_down, self.is_hung = True, False
        self._busy_until_ns, self._fed_ns = now_ns + _BOOT_NS, math.inf
        self.timer_ns = math.inf
        self.io.reset_cause = cause
        self.io.wants_service = self.io.wants_updater = False
        self.drivers.disable()
        self.can1.reset()
        self.can2.reset()

    def is_ready_to_boot(self, now_ns: float) -> bool:
        if self.is_held:
            self._busy_until_ns = now_ns + _BOOT_NS
        return self.is_down and now_ns >= self._busy_until_ns

    def finish_boot(self) -> None:
        """Call once the firmware has been started afresh."""
        self.is_down = self.is_torn = False
        self.drivers.restart_counters()
