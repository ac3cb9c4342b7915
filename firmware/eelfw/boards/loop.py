"""Start a program's tick, run its main loop, and cut the motors when any code fails."""

import gc
from time import sleep_ms

from machine import WDT

from .board import SERVE, START_UPDATER
from .watchdog import SETTLE_MS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from pyb import Timer

    from .bus import Bus
    from .loading import Runtime


class MainLoop:
    """Nothing in it has a deadline: it writes the link, reads I2C sensors and runs the service."""

    def __init__(self, runtime: "Runtime", tick_timer: "Timer") -> None:
        self.program = program = runtime.program
        self.take_trap = runtime.take_trap
        self.sample_sensor: Callable[[], None] | None = None
        self.error: BaseException | None = None  # the first one, and its place in the machine code
        self.trap = 0
        self._halt = program.board.halt
        self._timer = tick_timer
        self._tick = runtime.guard(program.on_tick, self.stop)

    def run(self, serve: "Callable[[], None]") -> bool:
        """Return whether the updater is to run next. However it ends, the motors are off."""
        board, poll, sample_sensor = self.program.board, self.program.poll, self.sample_sensor
        try:
            set_filters(board.bus1)
            set_filters(board.bus2)
            gc.collect()
            gc.threshold(-1)
            watchdog = board.watchdog
            watchdog.feed = start_watchdog(watchdog.timeout_ms).feed
            self._timer.callback(self._tick)
            while (event := poll()) <= SERVE:  # It waits for a tick.
                if event == SERVE:
                    serve()
                if sample_sensor:
                    try:
                        sample_sensor()
                    except OSError:  # The sensor is tried again later.
                        self.take_trap()
            self.stop(None)
        except BaseException as error:
            self.stop(error)
        if self.error is not None:  # Even a Ctrl-C that fell in an interrupt is raised here.
            raise self.error
        board.drain_buses()
        return bool(event == START_UPDATER)

    def stop(self, error: "BaseException | None") -> None:
        """Motors off and no more ticks, so the watchdog goes unfed. An interrupt may call this."""
        self._halt()
        self._timer.callback(None)
        trap = self.take_trap()
        if self.error is None:
            self.error, self.trap = error, trap


def start_watchdog(timeout_ms: int) -> WDT:
    """If it runs already, it gets that timeout."""
    watchdog = WDT(timeout=timeout_ms)
    sleep_ms(SETTLE_MS)
    watchdog.feed()
    return watchdog


def set_filters(bus: "Bus") -> None:
    """Frames then begin to arrive. Call this once the firmware has chosen its filters.

    MicroPython deals the filters to the two FIFOs in turn, and reads FIFO 0 first. Repeating the
    port's first filter leaves that FIFO to it alone, so no flood crowds out an emergency stop.
    """
    idents, masks, filters = bus.port.filter_idents, bus.port.filter_masks, []
    for i in range(bus.port.filter_count):
        filters += [(idents[0], masks[0], 0), (idents[i], masks[i], 0)]
    bus.can.set_filters(filters)
