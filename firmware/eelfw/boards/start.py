"""What the loader calls: run the robot or the updater, and restart into what comes next."""

import gc
import json
import sys
from time import sleep_ms

import machine
import micropython

from ..core.can.codes import RESET_HARD, RESET_POWER_ON, RESET_SOFT, RESET_WATCHDOG
from ..core.ports import WATCHDOG_MS
from ..service.service import Service
from ..service.slots import HEAD, MAINTENANCE, NODE, UNPLANNED, UPDATER, Slots
from ..service.update import UpdateService
from .backup import backup_registers
from .compiled import load_objects, take_trap
from .crash import describe_crash
from .flash import PagedFlash
from .loop import MainLoop
from .watchdog import PATIENT_MS, GuardedFlash, set_watchdog
from .wiring import wire_board

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_GARBAGE_BYTES = 1024  # Any more, and what lasts lies scattered, with no gap for a page.
_TRACEBACK_BYTES = 256
_FLASH_WATCHDOG_MS = 4000  # enough to hash a slot and write several pages
_TRIAL_MS = 30_000
_LINK_BUFFER_BYTES = 512
_UPDATER_LINK_BUFFER_BYTES = 4096  # for all the frames that a host may have under way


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
        print("eel: crashed at", describe_crash(boot["root"], error, take_trap()))
        raise
    micropython.kbd_intr(-1)  # A second Ctrl-C must not cut the write short.
    try:
        if next_mode != UNPLANNED:
            set_watchdog(_FLASH_WATCHDOG_MS)
            Slots(flash, NODE if boot["node"] else HEAD).request_boot(next_mode)
    finally:
        machine.reset()


def load_program(boot: "dict[str, Any]", name: str) -> "tuple[Any, Any, dict[str, Any]]":
    """Return the program, the pin file and the hardware's settings."""
    node = boot["node"]
    with open(boot["root"] + "/settings.jsonl") as file:
        for _ in range(node or 1):
            line = file.readline()
    if not line:
        raise ValueError(f"this bundle's robot has no node {node}")
    settings = json.loads(line)
    program = load_objects(boot["root"], name, settings)
    program.board.io.firmware_digest = boot["version"] & 0xFFFF
    hardware = settings["hardware"]
    pin_file = "eelfw.boards.pins." + hardware["pins"]
    __import__(pin_file)
    return program, sys.modules[pin_file], hardware


def _run_robot(boot: "dict[str, Any]", flash: PagedFlash) -> int:
    program, pins, hardware = load_program(boot, "robot")
    board = program.board
    wire_board(board, pins, hardware["leak_probe"])
    board.io.reset_cause = _reset_cause() if boot["wish"] == UNPLANNED else RESET_POWER_ON
    if boot["is_on_trial"]:
        board.drivers.is_locked, board.trial_ms = True, _TRIAL_MS

    guarded = GuardedFlash(flash, board)
    service = Service(program.firmware, guarded, backup_registers())
    loop = MainLoop(program, pins, guarded)
    if not boot["node"]:
        from .head.wiring import wire_sensors, wire_uart

        wire_uart(program.uart, pins.LINK_UART, hardware["link_baud"], _LINK_BUFFER_BYTES)
        wire_sensors(program, pins, hardware, loop.crash.guard)
        loop.sample_sensor = program.i2c_sensors.sample_next
    print("eel: running")  # `eel flash` waits for this.
    try:
        return UPDATER if loop.run(service.serve, WATCHDOG_MS) else UNPLANNED
    except Exception as error:
        try:
            set_watchdog(PATIENT_MS)
            service.record_crash(repr(error))  # in case the heap is too full to find its place
            description = describe_crash(boot["root"], error, loop.crash.trap)
            service.record_crash(description)
            print("eel: crashed at", description)
            set_watchdog(WATCHDOG_MS)
        finally:
            while True:  # The watchdog's reset tells the next boot to look for that record.
                sleep_ms(PATIENT_MS)


def _run_updater(boot: "dict[str, Any]", flash: PagedFlash) -> int:
    """The updater asks for the next mode itself. After a crash, the robot's firmware boots."""
    program, pins, hardware = load_program(boot, "updater")
    wire_board(program.board, pins, False)

    guarded = GuardedFlash(flash, program.board)
    slots = Slots(guarded, NODE if boot["node"] else HEAD)
    service = UpdateService(program.firmware, slots, boot["version"])
    loop = MainLoop(program, pins, guarded)
    if not boot["node"]:
        from .head.wiring import wire_uart

        wire_uart(program.uart, pins.LINK_UART, hardware["link_baud"], _UPDATER_LINK_BUFFER_BYTES)
    try:
        loop.run(service.serve, _FLASH_WATCHDOG_MS)
    except Exception as error:
        print("eel: crashed at", describe_crash(boot["root"], error, loop.crash.trap))
    return UNPLANNED


def _reset_cause() -> int:
    cause = machine.reset_cause()
    if cause == machine.PWRON_RESET:
        return RESET_POWER_ON
    if cause == machine.WDT_RESET:
        return RESET_WATCHDOG
    return RESET_SOFT if cause == machine.SOFT_RESET else RESET_HARD
