"""A list of integers in flash that a power cut cannot half change.

Two pages take turns. A save erases and writes only the older one, and a load takes the newest
whose checksum holds, so at every instant one page has the old list or the new.
"""

import binascii
import struct

from ..core.can.codes import STORE_BLANK, STORE_LOST, STORE_SAVED
from .flash import Flash

_MAGIC = b"EEL"
_FORMAT = 1
_HEADER = "<3sBIH"  # magic, format, number of the save, count of integers; a CRC-32 ends the record
_HEADER_BYTES = 10
_ERASED = b"\xff" * _HEADER_BYTES


class Store:
    def __init__(self, flash: Flash, first_page: int) -> None:
        self._flash = flash
        self._first_page = first_page
        self._newest = 1  # of the two pages
        self._number = 0
        self.state = STORE_BLANK
        self.items: list[int] = []
        erased_pages = self._load(0) + self._load(1)
        # One bad page beside an erased one is a first save that was cut short.
        if self.state == STORE_BLANK and not erased_pages:
            self.state = STORE_LOST

    def save(self, items: "list[int]") -> bool:
        """False, with the old list still in force, if the page does not read back."""
        end = _HEADER_BYTES + 4 * len(items)
        record = bytearray(end + 4)  # It is filled in place: the heap has no room for copies.
        struct.pack_into(_HEADER, record, 0, _MAGIC, _FORMAT, self._number + 1, len(items))
        for i, item in enumerate(items):
            struct.pack_into("<i", record, _HEADER_BYTES + 4 * i, item)
        struct.pack_into("<I", record, end, binascii.crc32(memoryview(record)[:end]))
        side = 1 - self._newest
        self._flash.write(self._first_page + side, record)  # type: ignore[arg-type]
        if self._flash.read_part(self._first_page + side, 0, end + 4) != record:
            return False
        self._newest, self._number = side, self._number + 1
        self.state, self.items = STORE_SAVED, items
        return True

    def _load(self, side: int) -> bool:
        """Take that page's list if it is whole and the newest. True if the page is erased."""
        page = self._flash.read_part(self._first_page + side, 0, _HEADER_BYTES)
        magic, version, number, count = struct.unpack(_HEADER, page)
        if magic != _MAGIC:
            return page == _ERASED
        end = _HEADER_BYTES + 4 * count
        page = self._flash.read_part(self._first_page + side, 0, end + 4)
        if page[end:] != struct.pack("<I", binascii.crc32(page[:end])):
            return False
        if number > self._number:
            self._newest, self._number = side, number
            is_known = version == _FORMAT  # A later firmware's record must not be guessed at.
            self.state = STORE_SAVED if is_known else STORE_LOST
            self.items = []  # The older page's give their heap back first.
            self.items = [0] * (count if is_known else 0)
            for i in range(len(self.items)):
                self.items[i] = struct.unpack_from("<i", page, _HEADER_BYTES + 4 * i)[0]
        return False
