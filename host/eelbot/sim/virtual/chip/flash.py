"""`pyb.Flash`: 160 kB behind a cache of one page, after a made-up partition table."""

import struct

from . import host
from .core import FLASH, NEVER, Peripheral, core
from .hints import Any

BLOCK_BYTES = 512
FIRST_BLOCK = 256
_BLOCKS = 320
_PAGE_BYTES = 2048
_ERASE_US, _PROGRAM_US = 22_000, 21_000  # typical, from the data sheet
_CHECK_US = 512_000
_LINGER_US = 5_000_000
_EIO = 5
_INIT, _DEINIT, _SYNC, _BLOCK_COUNT, _BLOCK_SIZE, _BLOCK_ERASE = range(1, 7)


class PageCache(Peripheral):
    """Left dirty, the cached page is erased within half a second, and written only after five."""

    def __init__(self) -> None:
        self._file = open(host.config["flash"], "r+b")  # noqa: SIM115
        self._cache = bytearray(_PAGE_BYTES)
        self._page = -1
        self._is_dirty = self._is_erased = False
        self._written_us = 0
        core.peripherals.append(self)

    def read(self, block: int, into: memoryview) -> None:
        page, start = divmod(block * BLOCK_BYTES, _PAGE_BYTES)
        if page == self._page:
            into[:] = self._cache[start : start + BLOCK_BYTES]
        else:
            into[:] = self._fetch(block * BLOCK_BYTES, BLOCK_BYTES)

    def write(self, block: int, data: memoryview) -> None:
        page, start = divmod(block * BLOCK_BYTES, _PAGE_BYTES)
        if page != self._page:
            self.sync()
            self._cache[:] = self._fetch(page * _PAGE_BYTES, _PAGE_BYTES)  # even to replace it all
            self._page = page
        self._cache[start : start + BLOCK_BYTES] = data
        self._is_dirty, self._written_us = True, core.now_us
        self.due_us = core.now_us + _CHECK_US - core.now_us % _CHECK_US

    def sync(self) -> None:
        core.spend(0)
        if self._is_dirty:
            self._flush(True)

    def on_due(self) -> None:
        self._flush(self._is_erased and core.now_us - self._written_us >= _LINGER_US)

    def _fetch(self, start: int, count: int) -> bytes:
        self._file.seek(start)
        data: bytes = self._file.read(count)
        return data

    def _flush(self, programs: bool) -> None:
        level, core.level, self.due_us = core.level, FLASH, NEVER
        if not self._is_erased:
            self._put(b"\xff" * _PAGE_BYTES)
            self._is_erased = True
            core.spend(_ERASE_US)
        if programs:
            self._program()
        else:
            self.due_us = core.now_us + _CHECK_US - core.now_us % _CHECK_US
        core.level = level
        core.dispatch()

    def _program(self) -> None:
        self._put(self._cache[: _PAGE_BYTES // 2])  # A reset may come halfway.
        core.spend(_PROGRAM_US)
        self._put(self._cache)
        self._is_dirty = self._is_erased = False

    def _put(self, data: "bytes | bytearray") -> None:
        self._file.seek(self._page * _PAGE_BYTES)
        self._file.write(data)


page_cache = PageCache()


def _partition_table() -> bytes:
    entry = b"\x00\xff\xff\xff\x01\xff\xff\xff" + struct.pack("<2I", FIRST_BLOCK, _BLOCKS)
    return bytes(446) + entry + bytes(48) + b"\x55\xaa"


def _blocks_of(buffer: Any) -> "list[memoryview]":
    size = host.size_of(buffer)
    if size % BLOCK_BYTES:
        host.violation("pyb.Flash ignores the end of a buffer of {} bytes", size)
    view = memoryview(host.uctypes.bytearray_at(host.uctypes.addressof(buffer), size))
    return [view[i * BLOCK_BYTES : (i + 1) * BLOCK_BYTES] for i in range(size // BLOCK_BYTES)]


class FlashDevice:
    """Errors are returned, not raised. The stock build has no extended block protocol."""

    def __init__(self, *, start: int = -1, len: int = -1) -> None:
        self._first, self._count = 0, FIRST_BLOCK + _BLOCKS
        if start != -1 or len != -1:
            start = 0 if start == -1 else start
            len = _BLOCKS * BLOCK_BYTES - start if len == -1 else len
            is_inside = 0 <= start < start + len <= _BLOCKS * BLOCK_BYTES
            if not is_inside or start % BLOCK_BYTES or len % BLOCK_BYTES:
                raise ValueError
            self._first, self._count = FIRST_BLOCK + start // BLOCK_BYTES, len // BLOCK_BYTES

    def readblocks(self, block: int, buffer: bytearray, offset: "int | None" = None) -> int:
        if isinstance(buffer, (bytes, str)):
            raise TypeError("object with buffer protocol required")
        for number, view in enumerate(_blocks_of(buffer), self._first + block):
            if offset is not None or not 0 <= number < FIRST_BLOCK + _BLOCKS:
                return self._fail(block)
            if number >= FIRST_BLOCK:
                page_cache.read(number - FIRST_BLOCK, view)
            else:
                view[:] = bytes(BLOCK_BYTES) if number else _partition_table()
        return 0

    def writeblocks(self, block: int, buffer: bytes, offset: "int | None" = None) -> int:
        for number, view in enumerate(_blocks_of(buffer), self._first + block):
            if offset is not None or not 0 <= number < FIRST_BLOCK + _BLOCKS:
                return self._fail(block)
            if not 0 <= number - self._first < self._count:
                host.violation("pyb.Flash wrote outside its window, from block {}", block)
            if number >= FIRST_BLOCK:
                page_cache.write(number - FIRST_BLOCK, view)
            else:
                host.violation("pyb.Flash() drops a write to block {}", number)
        return 0

    def ioctl(self, command: int, argument: int) -> "int | None":
        if command in (_DEINIT, _SYNC):
            page_cache.sync()
        if command in (_INIT, _DEINIT, _SYNC, _BLOCK_ERASE):
            return 0
        return {_BLOCK_COUNT: self._count, _BLOCK_SIZE: BLOCK_BYTES}.get(command)

    def _fail(self, block: int) -> int:
        host.violation("pyb.Flash returned EIO for block {}", block)
        return -_EIO
