"""The file that reserves the end of the FAT volume, so that its pages can be written raw.

Its place is fixed: MicroPython reformats a volume whose first page a power cut tore, and the
calibration is then found again where it was. Two pages hold a label with the node's number, and
the rest is a `service.flash.Flash`.
"""

import struct

import pyb

from ..service.slots import FIRST_SLOT_PAGE, HEAD, NODE, SLOT_PAGES, Slots
from ..service.store import Store
from .ecc import tolerate_torn_pages
from .flash import BLOCK_BYTES, PAGE_BLOCKS, PagedFlash

_LABEL_BLOCKS = 2 * PAGE_BLOCKS
CONTAINER_BLOCKS = _LABEL_BLOCKS + (FIRST_SLOT_PAGE + 2 * SLOT_PAGES) * PAGE_BLOCKS
_BLOCK_COUNT = 4
_ENTRY_BYTES = 32  # of a directory
_MOST_FAT12_CLUSTERS = 4084


class Container:
    """The constructor only reads. It raises OSError if this cannot work on the volume."""

    def __init__(self) -> None:
        tolerate_torn_pages()
        self._device = pyb.Flash(start=0)
        blocks = self._device.ioctl(_BLOCK_COUNT, 0) or 0
        size, per_cluster, self._fat, fats, entries, used, _, per_fat = struct.unpack_from(
            "<HBHBHHBH", self._block(0), 11
        )
        if (size, per_cluster, used) != (BLOCK_BYTES, 1, blocks) or used > _MOST_FAT12_CLUSTERS:
            raise OSError("its file system is not the FAT volume that MicroPython makes")
        self._root = self._fat + fats * per_fat
        self._data = self._root + entries * _ENTRY_BYTES // BLOCK_BYTES
        start = blocks - CONTAINER_BLOCKS
        self.first_cluster = start - self._data + 2  # FAT counts them from 2.
        self.first_block = start + _LABEL_BLOCKS
        self.label = Store(PagedFlash(start), 0)

    def slots(self, node: int) -> Slots:
        return Slots(PagedFlash(self.first_block), NODE if node else HEAD)

    def is_in_place(self) -> bool:
        """The file system counts exactly those blocks to the file, and so to no other."""
        first, links = self.first_cluster, self.links()
        for block in range(self._root, self._data):
            entries = self._block(block)
            for at in range(0, BLOCK_BYTES, _ENTRY_BYTES):
                name, _, cluster, size = struct.unpack_from("<11s15sHI", entries, at)
                if name == b"EELSLOTSBIN":
                    last = first + CONTAINER_BLOCKS - 1
                    is_chained = links[first:last] == list(range(first + 1, last + 1))
                    return is_chained and (cluster, size) == (first, CONTAINER_BLOCKS * BLOCK_BYTES)
                if not name[0]:
                    return False
        return False

    def links(self) -> "list[int]":
        """For each cluster, the one that follows it in its file, or 0 if it is free."""
        table = bytearray((self._root - self._fat) * BLOCK_BYTES)
        self._device.readblocks(self._fat, table)
        return [
            struct.unpack_from("<H", table, cluster * 3 // 2)[0] >> 4 * (cluster & 1) & 0xFFF
            for cluster in range(self.first_cluster + CONTAINER_BLOCKS)
        ]

    def _block(self, number: int) -> bytearray:
        block = bytearray(BLOCK_BYTES)
        self._device.readblocks(number, block)
        return block
