"""A standard CAN data frame, and the signals in its payload."""

FAMILY = 0x7C0  # This masks the number of a board or a vertebra out of an identifier.


def in_steps(value: int, step: int) -> int:
    """Rounded to the nearest."""
    return (value + step // 2) // step


def signal_at(start: int, bits: int, is_signed: bool) -> int:
    """Pack a signal's start, length and sign into one number. Fewer arguments make less code."""
    return start << 6 | bits << 1 | is_signed


class Frame:
    """Signals are little-endian, and are placed by their first bit, as in a DBC file."""

    def __init__(self) -> None:
        self.ident = 0
        self.length = 0
        self.stamp_us = 0  # of a received frame: the board's time in its interrupt
        self.data = bytearray(8)

    def unsigned(self, start: int, bits: int) -> int:
        at, mask = start // 8, (1 << bits) - 1
        value, done = self.data[at] >> start % 8 & mask, 8 - start % 8
        while done < bits:
            at += 1
            value |= (self.data[at] & mask >> done) << done
            done += 8
        return value

    def signed(self, start: int, bits: int) -> int:
        value = self.unsigned(start, bits)
        return value - (1 << bits) if value >> (bits - 1) else value

    def scaled(self, signal: int, step: int) -> int:
        start, bits = signal >> 6, signal >> 1 & 31
        return step * (self.signed(start, bits) if signal & 1 else self.unsigned(start, bits))

    def put_scaled(self, signal: int, step: int, value: int) -> None:
        start, bits, steps = signal >> 6, signal >> 1 & 31, in_steps(value, step)
        if signal & 1:
            self.put_signed(start, bits, steps)
        else:
            self.put_unsigned(start, bits, steps)

    def put_unsigned(self, start: int, bits: int, value: int) -> None:
        """Write a signal, saturated: a value that wrapped round would look plausible."""
        self._put(start, bits, max(0, min(value, (1 << bits) - 1)))

    def put_signed(self, start: int, bits: int, value: int) -> None:
        half = 1 << (bits - 1)
        self._put(start, bits, max(-half, min(value, half - 1)) & 2 * half - 1)

    def _put(self, start: int, bits: int, value: int) -> None:
        """Write raw bits into a part of the payload that is still zero."""
        done = 0
        while done < bits:
            at, shift = (start + done) // 8, (start + done) % 8
            self.data[at] |= (value >> done) % 256 << shift & 255
            done += 8 - shift
