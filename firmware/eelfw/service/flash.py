"""The pages of flash that the firmware may use."""

PAGE_BYTES = 2048
PAGES = 62  # Settings have 0 and 1, and the last fault 2 and 3. The rest is laid out in slots.py.


class Flash:
    """Pages that outlast a power cycle. These are in RAM: a real board subclasses it."""

    def __init__(self) -> None:
        self.pages = [b""] * PAGES

    def read(self, page: int) -> bytes:
        """The whole page. Erased bytes are 0xFF."""
        return self.pages[page] + b"\xff" * (PAGE_BYTES - len(self.pages[page]))

    def read_part(self, page: int, at: int, count: int) -> memoryview:
        """No further than the page's end. On a board it takes less heap than `read`."""
        return memoryview(self.read(page))[at : at + count]

    def spare_bytes(self, count: int) -> memoryview:
        """Room in which to prepare a write. It holds only until that write, or the next read."""
        return memoryview(bytearray(count))

    def write(self, page: int, data: bytes) -> None:
        """Erase the page, then write from its start. On a real board no tick runs meanwhile."""
        self.pages[page] = bytes(data)
