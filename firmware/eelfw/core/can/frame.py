"""A standard CAN data frame, and the signals in its payload."""


def in_steps(value: int, step: int) -> int:
    """Rounded to the nearest."""
    return (value + step // 2) // step


class Frame:
    """Signals are little-endian, and are placed by their first bit, as in a DBC file."""

    def __init__(self) -> None:
        self.ident = 0
        self.length = 0
        self.stamp_us = 0  # of a received frame: the board's time in its interrupt
        self.data = bytearray(8)

    def unsigned(self, start: int, bits: int) -> int:
        value = done = 0
        while done < bits:
            at, shift = (start + done) // 8, (start + done) % 8
            count = min(8 - shift, bits - done)
            value |= (self.data[at] >> shift) % (1 << count) << done
            done += count
        return value

    def signed(self, start: int, bits: int) -> int:
        value = self.unsigned(start, bits)
        return value - (1 << bits) if value >> (bits - 1) else value

    def put_unsigned(self, start: int, bits: int, value: int) -> None:
        """It saturates: a value that wrapped round would read as a plausible wrong one."""
        self._put(start, bits, max(0, min(value, (1 << bits) - 1)))

    def put_signed(self, start: int, bits: int, value: int) -> None:
        half = 1 << (bits - 1)
        self._put(start, bits, max(-half, min(value, half - 1)) % (2 * half))

    def _put(self, start: int, bits: int, value: int) -> None:
        """The bits must be zero until now."""
        done = 0
        while done < bits:
            at, shift = (start + done) // 8, (start + done) % 8
            self.data[at] |= (value >> done) % 256 << shift & 255
            done += 8 - shift
