"""A pseudo-terminal in the place of the ST-LINK's serial port."""

import os
import tty
from contextlib import suppress


class Port:
    def __init__(self) -> None:
        # Holding the far end open too spares this one an error whenever no program has the port.
        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self._near, False)
        self.name = os.ttyname(self._far)
        self.is_open = True

    def sources(self) -> list[int]:
        return [self._near] if self.is_open else []

    def read(self) -> bytes:
        with suppress(BlockingIOError):
            return os.read(self._near, 4096) if self.is_open else b""
        return b""

    def write(self, data: bytes) -> None:
        """What nobody reads is lost, once the terminal's buffer is full."""
        with suppress(BlockingIOError):
            while data and self.is_open:
                data = data[os.write(self._near, data) :]

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            os.close(self._near)
            os.close(self._far)
