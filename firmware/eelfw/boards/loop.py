"""Start a program's tick, and run its main loop."""

import gc

from .board import SERVE, START_UPDATER
from .compiled import take_trap
from .crash import CrashHandler
from .watchdog import GuardedFlash, drain_buses, set_watchdog
from .wiring import make_tick_timer, wire_bus

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class MainLoop:
    """Nothing in it has a deadline: it writes the link, reads I2C sensors and runs the service."""

    def __init__(self, program: "Any", pins: "Any", flash: GuardedFlash) -> None:
        self.sample_sensor: Callable[[], None] | None = None
        self._program = program
        self._flash = flash
        self._timer = make_tick_timer(pins)
        self.crash = CrashHandler(program.board, self._timer)
        wire_bus(program.board.bus1, pins.CAN[0], self.crash.guard)
        wire_bus(program.board.bus2, pins.CAN[1], self.crash.guard)

    def run(self, serve: "Callable[[], None]", watchdog_ms: int) -> bool:
        """Return whether the updater is to run next. However it ends, the motors are off."""
        board, crash = self._program.board, self.crash
        try:
            tick, poll = crash.guard(self._program.tick), self._program.poll
            gc.collect()
            gc.threshold(-1)
            self._flash.watchdog_ms = watchdog_ms
            board.feed_watchdog = set_watchdog(watchdog_ms).feed
            self._timer.callback(tick)
            event = self._serve_until_event(poll, serve)
        except BaseException as error:
            crash.stop(error)
        else:
            crash.stop(None)
        if crash.error is not None:
            raise crash.error
        drain_buses(board)
        return event == START_UPDATER

    def _serve_until_event(self, poll: "Callable[[], int]", serve: "Callable[[], None]") -> int:
        sample_sensor = self.sample_sensor
        while True:
            event = poll()  # It returns once in each millisecond, at most.
            if event == SERVE:
                serve()
            elif event:
                return event
            if sample_sensor:
                try:
                    sample_sensor()
                except OSError:  # The sensor is tried again later.
                    take_trap()
