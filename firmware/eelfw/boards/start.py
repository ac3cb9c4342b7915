"""What the loader calls: run the robot or the updater, and restart into what comes next.

The heap is small. So a module that is needed only for a while is imported inside a function, and
unloaded afterwards.
"""

import gc
import sys
from time import sleep_ms

import machine
import micropython

from ..core.ports import WATCHDOG_MS
from ..service.slots import HEAD, MAINTENANCE, NODE, UNPLANNED, UPDATER
from .backup import backup_registers
from .compiled import take_trap
from .crash import CrashHandler
from .flash import PagedFlash
from .loop import run_main_loop
from .watchdog import PATIENT_MS, GuardedFlash, set_watchdog

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_GARBAGE_BYTES = 1024  # Any more, and what lasts lies scattered, with no gap for a page.
_TRACEBACK_BYTES = 256
_FLASH_WATCHDOG_MS = 4000  # enough to hash a slot and write several pages


def start(boot: "dict[str, Any]") -> None:
    """Ends only in a reset, or in an exception. The motors are then off.

    No update replaces the loader, so the keys of `boot` keep their names. "wish" is the mode that
    the last boot asked for.
    """
    gc.threshold(_GARBAGE_BYTES)  # until the main loop begins
    micropython.alloc_emergency_exception_buf(_TRACEBACK_BYTES)
    flash = PagedFlash(boot["first_block"])
    try:
        next_mode = (_run_updater if boot["wish"] == UPDATER else _run_robot)(boot, flash)
    except KeyboardInterrupt:
        next_mode = MAINTENANCE
    except Exception as error:  # before the first tick
        print("eel: crashed at", _describe(boot, error, take_trap()))
        raise
    micropython.kbd_intr(-1)  # A second Ctrl-C must not cut the write short.
    try:
        if next_mode != UNPLANNED:
            set_watchdog(_FLASH_WATCHDOG_MS)
            _unload("eelfw.service.service")
            _slots(boot, flash).request_boot(next_mode)
    finally:
        machine.reset()


def _run_robot(boot: "dict[str, Any]", flash: PagedFlash) -> int:
    program, crash = _set_up(boot, "robot")
    guarded = GuardedFlash(flash, program.board, WATCHDOG_MS)
    service = _service(program, guarded)
    sample_sensor = None if boot["node"] else program.i2c_sensors.sample_next
    print("eel: running")  # `eel flash` waits for this.
    try:
        wants_updater = run_main_loop(program, crash, guarded, service.serve, sample_sensor)
    except Exception as error:
        try:
            set_watchdog(PATIENT_MS)
            service.record_crash(repr(error))  # in case the heap is too full to find its place
            description = _describe(boot, error, crash.trap)
            service.record_crash(description)
            print("eel: crashed at", description)
            set_watchdog(WATCHDOG_MS)
        finally:
            while True:  # The watchdog's reset tells the next boot to look for that record.
                sleep_ms(PATIENT_MS)
    return UPDATER if wants_updater else UNPLANNED


def _run_updater(boot: "dict[str, Any]", flash: PagedFlash) -> int:
    """The updater asks for the next mode itself. After a crash, the robot's firmware boots."""
    program, crash = _set_up(boot, "updater")

    from ..service.update import UpdateService

    guarded = GuardedFlash(flash, program.board, _FLASH_WATCHDOG_MS)
    service = UpdateService(program.firmware, _slots(boot, guarded), boot["version"])
    try:
        run_main_loop(program, crash, guarded, service.serve, None)
    except Exception as error:
        print("eel: crashed at", _describe(boot, error, crash.trap))
    return UNPLANNED


def _set_up(boot: "dict[str, Any]", name: str) -> "tuple[Any, CrashHandler]":
    from .wiring import wire_program

    wired = wire_program(boot, name)
    del wire_program
    _unload("eelfw.boards.wiring")
    return wired


def _service(program: "Any", flash: GuardedFlash) -> "Any":
    from ..service.service import Service

    return Service(program.firmware, flash, backup_registers())


def _slots(boot: "dict[str, Any]", flash: "Any") -> "Any":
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
