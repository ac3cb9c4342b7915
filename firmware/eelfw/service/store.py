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
        record = struct.pack(_HEADER, _MAGIC, _FORMAT, self._number + 1, len(items))
        record += struct.pack(f"<{len(items)}i", *items)
        record += struct.pack("<I", binascii.crc32(record))
        side = 1 - self._newest
        self._flash.write(self._first_page + side, record)
        self._load(side)
        return self._newest == side

    def _load(self, side: int) -> bool:
        """Take that page's list if it is whole and the newest. True if the page is erased."""
        page = self._flash.read(self._first_page + side)
        magic, version, number, count = struct.unpack_from(_HEADER, page)
        end = _HEADER_BYTES + 4 * count
        if magic != _MAGIC or page[end : end + 4] != struct.pack("<I", binascii.crc32(page[:end])):
            return page[:_HEADER_BYTES] == _ERASED
        if number > self._number:
            self._newest, self._number = side, number
            is_known = version == _FORMAT  # A later firmware's record must not be guessed at.
            self.state = STORE_SAVED if is_known else STORE_LOST
            self.items = (
                list(struct.unpack_from(f"<{count}i", page, _HEADER_BYTES)) if is_known else []
            )
        return False
