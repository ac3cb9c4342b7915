"""Replace the unix port's modules with the board's. What is not listed here is not modelled."""

import os

from . import clock, host, stdio, timer, wdt
from .adc import ADC
from .bytecode import HOOK, MeteredFiles
from .can import CAN
from .console import console
from .core import core
from .costs import CORE_HZ
from .flash import FlashDevice, page_cache
from .i2c import SoftI2C
from .pin import Pin
from .registers import Backup, mem32
from .repl import MACHINE
from .uart import UART

_CAUSES = {"soft": 0, "power": 1, "hard": 2, "watchdog": 3}


class Namespace:
    def __init__(self, base: object = None, names: str = "", **members: object) -> None:
        for name in names.split():
            setattr(self, name, getattr(base, name))
        for name, member in members.items():
            setattr(self, name, member)


def _reset() -> None:
    host.stop("hard")


def _set_interrupt_char(char: int) -> None:
    console.interrupt_char = char


def _mount(files: object, path: str) -> None:
    """Any file system but the FAT volume is a bundle's slot, whose code is metered."""
    if host.is_strict and not isinstance(files, host.vfs.VfsFat):
        files, core.is_metered = MeteredFiles(files), True
    host.vfs.mount(files, path)


def _machine() -> Namespace:
    return Namespace(
        core,
        "idle disable_irq enable_irq",
        ADC=ADC,
        CAN=CAN,
        Pin=Pin,
        SoftI2C=SoftI2C,
        UART=UART,
        WDT=wdt.WDT,
        mem32=mem32,
        mem_backup=Backup,
        reset=_reset,
        soft_reset=host.sys.exit,
        reset_cause=lambda: _CAUSES[host.config["cause"]],
        SOFT_RESET=0,
        PWRON_RESET=1,
        HARD_RESET=2,
        WDT_RESET=3,
        DEEPSLEEP_RESET=4,
        unique_id=lambda: bytes.fromhex(host.config["unique_id"]),
        freq=lambda: (CORE_HZ, CORE_HZ, CORE_HZ // 4, CORE_HZ // 2),
    )


def _pyb() -> Namespace:
    return Namespace(
        core,
        "disable_irq enable_irq",
        Flash=FlashDevice,
        Pin=Pin,
        Switch=lambda: Pin("SW", Pin.IN, Pin.PULL_DOWN),
        Timer=timer.Timer,
        wfi=core.idle,
        delay=clock.sleep_ms,
        udelay=clock.sleep_us,
        hard_reset=_reset,
        sync=page_cache.sync,
    )


def _sys() -> Namespace:
    stream = stdio.TextStream()
    return Namespace(
        host.sys,
        "path modules exit version version_info byteorder maxsize",
        platform="pyboard",
        implementation=Namespace(
            host.sys.implementation, "name version _mpy", _machine=MACHINE, _build="NUCLEO_G474RE"
        ),
        stdin=stream,
        stdout=stream,
        stderr=stream,
        print_exception=console.print_exception,
    )


def _os() -> Namespace:
    release = "{}.{}.{}".format(*host.sys.implementation.version)
    return Namespace(
        os,
        "chdir getcwd ilistdir listdir mkdir remove rename rmdir stat statvfs unlink sep urandom "
        "mount umount VfsFat",
        sync=page_cache.sync,
        uname=lambda: Namespace(sysname="pyboard", release=release, machine=MACHINE),
    )


def install() -> None:
    modules = {
        "machine": _machine(),
        "pyb": _pyb(),
        "sys": _sys(),
        "os": _os(),
        "vfs": Namespace(host.vfs, "umount VfsFat", mount=_mount),
        "time": Namespace(clock, "ticks_us ticks_ms ticks_diff ticks_add sleep sleep_ms sleep_us"),
        "micropython": Namespace(
            host.micropython,
            "const heap_lock heap_unlock mem_info opt_level stack_use RingIO",
            schedule=core.schedule,
            kbd_intr=_set_interrupt_char,
            alloc_emergency_exception_buf=lambda size: None,
        ),
    }
    host.sys.modules.update(modules)
    builtins = __import__("builtins")
    setattr(builtins, HOOK, core.interpret)
    setattr(builtins, "print", stdio.timed_print)  # noqa: B010
