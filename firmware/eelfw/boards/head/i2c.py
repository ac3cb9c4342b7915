"""One I2C chip's transfers, with retries after a failure."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_RETRY_MS = 20  # It doubles with each failure in a row,
_MOST_RETRY_MS = 640  # so that an absent sensor costs next to nothing.


class I2cDevice:
    """A transfer raises OSError if the chip is silent, and returns False if it refuses a byte.

    `readfrom_mem_into` would hide such a refusal, and leave the last reading's bytes in the buffer.
    """

    def __init__(self, address: int, buffer_bytes: int) -> None:
        self.buffer = bytearray(buffer_bytes)
        self._address = address
        self._wait_ms = 0
        self._retry_ms = _RETRY_MS
        self.i2c_writeto: Any = None
        self.i2c_readfrom_into: Any = None
        self.buffer_views: Any = None  # a view of `buffer` for each length that a transfer has

    def is_due_after(self, elapsed_ms: int) -> bool:
        self._wait_ms = max(self._wait_ms - elapsed_ms, 0)
        return self._wait_ms == 0

    def expect_failure(self) -> None:
        """Call this before a transfer, since an OSError skips all code after it."""
        self._wait_ms = self._retry_ms
        self._retry_ms = min(2 * self._retry_ms, _MOST_RETRY_MS)

    def continue_in(self, wait_ms: int) -> None:
        """Call this once the transfers have worked."""
        self._wait_ms = wait_ms
        self._retry_ms = _RETRY_MS

    def command(self, byte: int) -> bool:
        self.buffer[0] = byte
        return self._write(1, True)

    def write_register(self, register: int, value: int) -> bool:
        self.buffer[0] = register
        self.buffer[1] = value
        return self._write(2, True)

    def write_registers(self, first: int, data: bytearray) -> bool:
        self.buffer[0] = first
        for at, byte in enumerate(data):
            self.buffer[1 + at] = byte
        return self._write(1 + len(data), True)

    def read_registers(self, first: int, count: int) -> bool:
        """Into `buffer`."""
        self.buffer[0] = first
        if not self._write(1, False):
            self._write(0, True)  # The bus still needs its stop condition.
            return False
        self.i2c_readfrom_into(self._address, self.buffer_views[count])
        return True

    def _write(self, count: int, stops: bool) -> bool:
        acknowledged = self.i2c_writeto(self._address, self.buffer_views[count], stops)
        return int(acknowledged) == count
