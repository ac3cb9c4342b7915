"""Choose a slot, mount it, and start its bundle. No update replaces this, only `eel flash`.

On a board this file and all that it imports are one module, `eelboot`.
"""

import binascii
import gc
import io
import struct
import sys

import deflate
import machine
import pyb
import vfs

from ..service.flash import PAGE_BYTES
from ..service.slots import FIRST_SLOT_PAGE, MAINTENANCE, SLOT_PAGES, UNPLANNED, UPDATER, Slots
from .container import Container
from .flash import BLOCK_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ROOT = "/eel"
_TRIAL_WATCHDOG_MS = 8000  # for the imports; the bundle then sets its own
_GARBAGE_BYTES = 1024  # Any more scatters what lasts, and leaves no gap for the bundle's code.
_INDEX_BYTES = 8
_IS_FOLDER, _IS_FILE = 0x4000, 0x8000
_ENOENT, _EROFS = 2, 30


class _Stream(io.IOBase):
    """The flash from one place on, a block at a time: a whole file would not fit the heap."""

    def __init__(self, device: pyb.Flash, at: int) -> None:
        self._device, self._at = device, at
        self._block = bytearray(BLOCK_BYTES)
        device.readblocks(at // BLOCK_BYTES, self._block)

    def readinto(self, buffer: bytearray) -> int:
        """One byte, which is all that `deflate` asks for. The slot's hash follows every file."""
        buffer[0] = self._block[self._at % BLOCK_BYTES]
        self._at += 1
        if not self._at % BLOCK_BYTES:
            self._device.readblocks(self._at // BLOCK_BYTES, self._block)
        return 1


class _SlotFiles:
    """A slot as a read-only file system. A file is a stream of bytes, unpacked as it is read."""

    def __init__(self, slots: Slots, slot: int, first_block: int) -> None:
        start = first_block * BLOCK_BYTES + (FIRST_SLOT_PAGE + slot * SLOT_PAGES) * PAGE_BYTES
        self._device = pyb.Flash(start=start)
        places = slots.files(slot)
        for path in list(places):
            while "/" in path:
                path = path.rsplit("/", 1)[0]
                places[path] = 0, 0
        # The names themselves would take five times the heap.
        self._index = b"".join(
            struct.pack("<IHH", binascii.crc32(path.encode()), *place)
            for path, place in places.items()
        )

    def mount(self, is_read_only: bool, may_format: bool) -> None:
        pass

    def umount(self) -> None:
        pass

    def stat(self, path: str) -> "tuple[int, ...]":
        return (_IS_FILE if self._find(path)[1] else _IS_FOLDER, 0, 0, 0, 0, 0, 0, 0, 0, 0)

    def open(self, path: str, mode: str) -> "Any":
        if mode.strip("rbt"):
            raise OSError(_EROFS)
        at = self._find(path)[0]
        gc.collect()  # Unpacking then reuses the last file's buffers, and leaves no new holes.
        return deflate.DeflateIO(_Stream(self._device, at), deflate.ZLIB)

    def _find(self, path: str) -> "tuple[int, ...]":
        key = struct.pack("<I", binascii.crc32(path[1:].encode()))
        at = self._index.find(key)
        while at > 0 and at % _INDEX_BYTES:
            at = self._index.find(key, at + 1)
        if at < 0:
            raise OSError(_ENOENT)
        return struct.unpack_from("<HH", self._index, at + len(key))


def mount(is_booting: bool = False) -> "dict[str, Any]":
    """Make the bundle importable, and give what `start` takes. From the REPL this writes nothing.

    Raises OSError if there is none to mount.
    """
    container = Container()
    if not container.is_in_place() or not container.label.items:
        raise OSError("eelslots.bin is gone, has moved or has no label")
    node = container.label.items[0]
    slots = container.slots(node)
    slot, mode = slots.active, UNPLANNED
    if is_booting:
        slot, mode = slots.choose(machine.reset_cause() == machine.PWRON_RESET)
    version = slots.version(slot) if slot >= 0 else None
    if version is None:
        raise OSError("no slot holds a whole bundle")
    if _ROOT in sys.path:
        vfs.umount(_ROOT)
    else:
        sys.path.insert(0, _ROOT)  # First, so that no stray copy on the volume is imported.
    vfs.mount(_SlotFiles(slots, slot, container.first_block), _ROOT)
    return {
        "node": node,
        "first_block": container.first_block,
        "root": _ROOT,
        "version": version,
        "wish": mode,  # Bundles and loaders of all releases know it by this name.
        "is_on_trial": is_booting and slot != slots.active and slots.is_on_trial,
    }


def _free_loader() -> None:
    """The bundle needs the heap. The mounted slot uses only modules, numbers and `_Stream`."""
    del sys.modules[__name__]
    for name in [name for name, value in globals().items() if callable(value)]:
        if name != "_Stream":
            del globals()[name]
    gc.collect()


def run() -> None:
    gc.threshold(_GARBAGE_BYTES)
    try:
        boot = mount(True)
    except OSError as error:
        print("eel: cannot boot:", error, "(use eel flash)")
        return
    is_on_trial, mode = boot["is_on_trial"], boot["wish"]
    how = " on trial" if is_on_trial else " in maintenance" if mode == MAINTENANCE else ""
    print(f"eel: node {boot['node']} version {boot['version']:08x}{how}")
    if mode == MAINTENANCE:
        gc.threshold(-1)
        return
    if is_on_trial:
        machine.WDT(timeout=_TRIAL_WATCHDOG_MS)
    _free_loader()
    try:
        __import__("eelfw.boards.start", None, None, ("start",)).start(boot)
    except Exception as error:
        sys.print_exception(error)
    finally:
        print("eel: stopped")
        if is_on_trial or mode == UPDATER:  # The next boot is the confirmed robot firmware.
            machine.reset()
