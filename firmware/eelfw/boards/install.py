"""The board's half of `eel flash`. It is sent through the REPL with all that it imports.

What the host should know is printed as a line of JSON.
"""

import binascii
import hashlib
import json
import os

from ..core.can.codes import STORE_LOST
from ..service.flash import PAGE_BYTES
from ..service.slots import FIRST_SLOT_PAGE
from ..service.store import Store
from .container import CONTAINER_BLOCKS, Container
from .flash import BLOCK_BYTES, PagedFlash

_CONTAINER, _FILLER, _NEXT = "eelslots.bin", "eelfill.tmp", "eelnext.mpy"
_MEMORY_PAGE = 2
_RECORD_PAGE = 4


class Installer:
    def __init__(self) -> None:
        os.chdir("/flash")
        self._container = Container()
        self._flash = PagedFlash(self._container.first_block)
        self._was = self._container.label.items[0] if self._container.label.items else None

    def survey(self, names: "list[str]") -> None:
        """Only reads."""
        container, store = self._container, Store(self._flash, 0)
        links, first = container.links(), container.first_cluster
        was, version = self._was, None
        if was is not None:
            slots = container.slots(was)
            version = slots.version(slots.active)
        scraps = [name for name in (_FILLER, _NEXT) if name in os.listdir()]
        scrap_blocks = sum(-(-os.stat(name)[6] // BLOCK_BYTES) for name in scraps)
        facts = {
            "node": was,
            "version": version,
            "has_calibration": was is not None and (bool(store.items) or store.state == STORE_LOST),
            "stored": [] if was is None else store.items,
            "is_in_place": container.is_in_place(),
            "is_place_free": not any(links[first:]),
            "free_bytes": (links[2:].count(0) + scrap_blocks) * BLOCK_BYTES,
            "names": os.listdir(),
            "hashes": {name: _file_hash(name) for name in names},
        }
        print(json.dumps(facts))

    def tell_files(self, names: "tuple[str, ...]") -> None:
        """Only reads. Of each whole slot, the active one first: the first of these that it has."""
        if self._was is None:
            return
        slots = self._container.slots(self._was)
        for age, slot in enumerate((slots.active, 1 - slots.active)):
            files = {} if slots.version(slot) is None else slots.files(slot)
            for name in [name for name in names if name in files][:1]:
                start, length = files[name]
                for at in range(0, length, BLOCK_BYTES):
                    data = slots.read(slot, start + at, min(BLOCK_BYTES, length - at))
                    print("file", age, name, binascii.b2a_base64(data).decode().strip())

    def store_settings(self, items: "list[int]") -> None:
        if not Store(self._flash, 0).save(items):
            raise OSError("the flash did not keep the stored settings")

    def reserve(self) -> None:
        """Create the container without writing to its blocks. Call this first after a reset, when
        FAT hands out the lowest free cluster: a filler takes all that lie before the container."""
        if _FILLER in os.listdir():
            os.remove(_FILLER)
        if self._container.is_in_place():
            return
        before = self._container.links()[2 : self._container.first_cluster].count(0)
        for name, blocks in ((_FILLER, before), (_CONTAINER, CONTAINER_BLOCKS)):
            with open(name, "wb") as file:
                file.seek(blocks * BLOCK_BYTES)
        os.remove(_FILLER)
        if not self._container.is_in_place():
            os.remove(_CONTAINER)
            raise OSError("the file system put eelslots.bin in the wrong place")

    def begin(self, node: int) -> None:
        if not self._container.is_in_place():
            raise OSError("eelslots.bin is not in its place")
        if self._was is None:
            self._erase(range(FIRST_SLOT_PAGE))
        else:  # This ends a trial, and makes the slot that is not written a whole one.
            self._container.slots(self._was).choose(True)
        self._slots = self._container.slots(node)

    def write_page(self, page: int, base64: str) -> None:
        self._slots.write_page(page, binascii.a2b_base64(base64))

    def check_image(self, length: int, sha256: str) -> None:
        digest, idle = hashlib.sha256(), 1 - self._slots.active
        for at in range(0, length, PAGE_BYTES):
            digest.update(self._slots.read(idle, at, min(PAGE_BYTES, length - at)))
        if binascii.hexlify(digest.digest()).decode() != sha256:
            raise OSError("the image does not read back as it was written")

    def write_file(self, name: str, base64: str, sha256: str, old_name: "str | None") -> None:
        """With `old_name`, the file that is replaced stays under that name."""
        if _NEXT in os.listdir() and "main.py" in os.listdir() and not _file_hash("eelboot.mpy"):
            os.rename(_NEXT, "eelboot.mpy")  # It may be the only loader: see main.py.
        with open(_NEXT, "wb") as file:
            file.write(binascii.a2b_base64(base64))
        if _file_hash(_NEXT) != sha256:
            os.remove(_NEXT)
            raise OSError(name + " does not read back as it was written")
        if old_name:
            os.rename(name, old_name)
        os.rename(_NEXT, name)

    def begin_trial(self, node: int, erases_calibration: bool) -> None:
        if erases_calibration:
            Store(self._flash, 0).save([])  # Erasing the newer page first would revive the older.
            if Store(self._flash, 0).items:
                raise OSError("the flash did not let go of the calibration")
        if node != self._was:
            self._erase(range(_MEMORY_PAGE, _RECORD_PAGE))  # Another node's faults.
            if not self._container.label.save([node]):
                raise OSError("the flash did not keep the node's number")
            self._was = node
        if not self._slots.begin_trial():
            raise OSError("the slot does not hold a whole bundle")

    def confirm(self, version: int) -> None:
        """After the trial, which has ended: a board with no other bundle has switched already."""
        slots = self._container.slots(self._was or 0)
        if slots.version(1 - slots.active) == version:
            slots.switch()
        elif slots.version(slots.active) != version:
            raise OSError("neither slot holds the new bundle")

    def _erase(self, pages: range) -> None:
        for page in pages:
            if self._flash.read(page) != b"\xff" * PAGE_BYTES:
                self._flash.write(page, b"")


def _file_hash(name: str) -> "str | None":
    if name not in [found.lower() for found in os.listdir()]:
        return None
    digest = hashlib.sha256()
    with open(name, "rb") as file:
        while data := file.read(BLOCK_BYTES):
            digest.update(data)
    return binascii.hexlify(digest.digest()).decode()
