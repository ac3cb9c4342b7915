"""Start a program's tick, and run its main loop."""

import gc

from .board import SERVE, START_UPDATER
from .compiled import take_trap
from .crash import CrashHandler
from .watchdog import GuardedFlash, drain_buses

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .bus import Bus


def run_main_loop(
    program: "Any",
    crash: CrashHandler,
    flash: GuardedFlash,
    serve: "Callable[[], None]",
    sample_sensor: "Callable[[], None] | None",
) -> bool:
    """Return whether the updater is to run next. However it ends, the motors are off.

    Nothing in the loop has a deadline: it writes the link, reads I2C sensors and runs the service.
    """
    board, poll = program.board, program.poll
    try:
        set_filters(board.bus1)
        set_filters(board.bus2)
        tick = crash.guard(program.tick)
        gc.collect()
        gc.threshold(-1)
        board.feed_watchdog = flash.start_watchdog().feed
        crash.tick_timer.callback(tick)
        while (event := poll()) <= SERVE:  # It returns once in each millisecond, at most.
            if event == SERVE:
                serve()
            if sample_sensor:
                try:
                    sample_sensor()
                except OSError:  # The sensor is tried again later.
                    take_trap()
        crash.stop(None)
    except BaseException as error:
        crash.stop(error)
    if crash.error is not None:
        raise crash.error
    drain_buses(board)
    return bool(event == START_UPDATER)


def set_filters(bus: "Bus") -> None:
    """Frames then begin to arrive. Call this once the firmware has chosen its filters.

    MicroPython deals the filters to the two FIFOs in turn, and reads FIFO 0 first. Repeating the
    port's first filter leaves that FIFO to it alone, so no flood crowds out an emergency stop.
    """
    idents, masks, filters = bus.port.filter_idents, bus.port.filter_masks, []
    for i in range(bus.port.filter_count):
        filters += [(idents[0], masks[0], 0), (idents[i], masks[i], 0)]
    bus.can.set_filters(filters)
