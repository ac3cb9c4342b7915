"""What the loader calls: run the robot or the updater, and restart into what comes next.

The heap is small. So a module that is needed only for a while is imported inside a function, and
unloaded afterwards.
"""

import gc
import sys
from time import sleep_ms

import machine
import micropython

from ..core.can.codes import RESET_POWER_ON
from ..core.ports import WATCHDOG_MS
from ..service.fault_memory import FaultMemory
from ..service.slots import HEAD, MAINTENANCE, NODE, UNPLANNED, UPDATER
from .backup import backup_registers
from .flash import PagedFlash
from .loop import MainLoop, start_watchdog
from .watchdog import FLASH_WATCHDOG_MS, PATIENT_MS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_GARBAGE_BYTES = 1024  # Any more, and what lasts lies scattered, with no gap for a page.
_TRACEBACK_BYTES = 256


def start(boot: "dict[str, Any]") -> None:
    """Ends only in a reset, or in an exception. The motors are then off.

    No update replaces the loader, so the keys of `boot` keep their names. "wish" is the mode that
    the last boot asked for.
    """
    gc.threshold(_GARBAGE_BYTES)  # until the main loop begins
    micropython.alloc_emergency_exception_buf(_TRACEBACK_BYTES)
    flash = PagedFlash(boot["first_block"])
    is_updater, loop, service = boot["wish"] == UPDATER, None, None
    try:
        loop = _wire(boot, flash)
        service = _service(boot, loop.program.firmware, flash)
        if not is_updater:  # The updater asks for the next mode itself.
            print("eel: running")  # `eel flash` waits for this.
        next_mode = UPDATER if loop.run(service.serve) else UNPLANNED
    except KeyboardInterrupt:
        next_mode = MAINTENANCE
    except Exception as error:
        trap = (loop.trap or loop.take_trap()) if loop else 0
        if service and not is_updater:
            _crash_robot(boot, error, trap, service.record_crash)
        description = _describe(boot, error, trap)
        FaultMemory(flash, backup_registers()).remember_crash(
            boot["node"], RESET_POWER_ON, description
        )
        print("eel: crashed at", description)
        raise  # After the updater or a trial, the loader then boots the confirmed firmware.
    micropython.kbd_intr(-1)  # A second Ctrl-C must not cut the write short.
    try:
        if next_mode != UNPLANNED:
            start_watchdog(FLASH_WATCHDOG_MS)
            service = None
            _unload("eelfw.service.service")
            _slots(boot, PagedFlash(boot["first_block"])).request_boot(next_mode)
    finally:
        machine.reset()


def _wire(boot: "dict[str, Any]", flash: PagedFlash) -> MainLoop:
    from .wiring import wire_program

    loop = wire_program(boot, "updater" if boot["wish"] == UPDATER else "robot")
    del wire_program
    _unload("eelfw.boards.wiring")
    board = loop.program.board
    flash.before_write, flash.after_write = board.begin_write, board.end_write
    return loop


def _service(boot: "dict[str, Any]", firmware: "Any", flash: PagedFlash) -> "Any":
    if boot["wish"] == UPDATER:
        from ..service.update import UpdateService

        return UpdateService(firmware, _slots(boot, flash), boot["version"])

    from ..service.service import Service

    return Service(firmware, flash, backup_registers())


def _crash_robot(
    boot: "dict[str, Any]", error: Exception, trap: int, record: "Callable[[str], None]"
) -> None:
    """It never returns. The watchdog's reset tells the next boot to look for the record."""
    try:
        start_watchdog(PATIENT_MS)
        record(repr(error))  # in case the heap is too full to find its place
        description = _describe(boot, error, trap)
        record(description)
        print("eel: crashed at", description)
        start_watchdog(WATCHDOG_MS)
    finally:
        while True:
            sleep_ms(PATIENT_MS)


def _slots(boot: "dict[str, Any]", flash: PagedFlash) -> "Any":
    from ..service.slots import Slots

    return Slots(flash, NODE if boot["node"] else HEAD)


def _describe(boot: "dict[str, Any]", error: Exception, trap: int) -> str:
    from .crash_place import describe_crash

    return describe_crash(
        boot["root"], "updater" if boot["wish"] == UPDATER else "robot", error, trap
    )


def _unload(name: str) -> None:
    if name in sys.modules:
        package, _, module = name.rpartition(".")
        delattr(sys.modules[package], module)
        sys.modules.pop(name).__dict__.clear()
    gc.collect()
