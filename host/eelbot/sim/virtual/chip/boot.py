"""The virtual board's entry: mount the flash, run main.py and serve the REPL, as the port does."""

import os
import struct

from . import host, modules, pin, registers
from .console import console
from .core import core
from .flash import BLOCK_BYTES, FIRST_BLOCK, FlashDevice, page_cache
from .repl import ReplServer
from .wdt import watchdog

_START_US = 50_000  # assumed
_HIDDEN_SECTORS_AT = 28
_FRESH_FILES = {
    "boot.py": "import machine\r\nimport pyb\r\n",
    "main.py": "# main.py -- put your code here!\r\n",
}


def _format() -> None:
    """The port formats the partition in place. Only one field tells that from a bare volume."""
    volume, sector = FlashDevice(start=0), bytearray(BLOCK_BYTES)
    host.vfs.VfsFat.mkfs(volume)
    volume.readblocks(0, sector)
    struct.pack_into("<I", sector, _HIDDEN_SECTORS_AT, FIRST_BLOCK)
    volume.writeblocks(0, bytes(sector))
    host.vfs.mount(host.vfs.VfsFat(FlashDevice()), "/flash")
    for name, text in _FRESH_FILES.items():
        with open("/flash/" + name, "w") as file:
            file.write(text)


def _mount() -> None:
    host.vfs.umount("/")
    try:
        host.vfs.mount(host.vfs.VfsFat(FlashDevice()), "/flash")
    except OSError:
        _format()
    os.chdir("/flash")
    host.sys.path[:] = ["", ".frozen", "/flash", "/flash/lib"]


def _reset_softly(repl: ReplServer) -> None:
    print("MPY: sync filesystems")
    page_cache.sync()
    print("MPY: soft reboot")
    kept = {
        "now_us": core.now_us,
        "is_raw": repl.is_raw,
        "unread": console.unread.hex(),
        "outputs": pin.outputs_in_use(),
        "high": [i for i in pin.outputs_in_use() if host.outputs[i] > 1],
        "registers": list(registers.words.items()),
        "watchdog": (watchdog.timeout_us, watchdog.due_us),
    }
    host.stop("soft", kept)


def main() -> None:
    if host.is_in_lock_step:
        host.await_step()
    if host.config["cause"] != "soft":
        core.spend(_START_US)
    _mount()
    modules.install()
    repl = ReplServer(host.config["kept"].get("is_raw", False))
    try:
        if repl.run_file("boot.py") and not repl.is_raw:
            repl.run_file("main.py")
        repl.serve()
    except SystemExit:
        _reset_softly(repl)
