"""Pages of the chip's own flash, written past the file system."""

import pyb

from ..service.flash import PAGE_BYTES, Flash
from .ecc import tolerate_torn_pages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BLOCK_BYTES = 512
PAGE_BLOCKS = PAGE_BYTES // BLOCK_BYTES
_SYNC = 3


class PagedFlash(Flash):
    def __init__(self, first_block: int) -> None:
        """The block counts from the start of the volume, and must begin a page."""
        tolerate_torn_pages()  # A write needs it too: MicroPython first reads the page.
        self._device = pyb.Flash(start=first_block * BLOCK_BYTES)
        self._page: bytearray | None = None  # It is kept: a heap in use may have no gap for it.
        self.before_write: Any = lambda: None  # A running board puts its own methods here.
        self.after_write: Any = self.before_write

    def read(self, page: int) -> bytes:
        """The result holds only until the next read or write."""
        data = self._page = self._page or bytearray(PAGE_BYTES)
        if self._device.readblocks(page * PAGE_BLOCKS, data):
            raise OSError("cannot read the flash")
        return data  # type: ignore[return-value]  # A copy as bytes would take 2 kB more heap.

    def write(self, page: int, data: bytes) -> None:
        if len(data) > PAGE_BYTES:
            raise ValueError("more than a page")
        if len(data) < PAGE_BYTES:
            page_bytes = self._page = self._page or bytearray(PAGE_BYTES)
            for at in range(PAGE_BYTES):
                page_bytes[at] = data[at] if at < len(data) else 0xFF
            data = page_bytes  # type: ignore[assignment]
        self.before_write()
        try:
            if self._device.writeblocks(page * PAGE_BLOCKS, data):
                raise OSError("cannot write the flash")
            # MicroPython caches one page. Left alone, it would erase that from an interrupt within
            # half a second, and program it only five seconds later.
            self._device.ioctl(_SYNC, 0)
        finally:
            self.after_write()
