"""The operator's serial link. It speaks slcan, so any CAN tool can open the head as an adapter.

The tick reads the link, so an emergency stop waits for nothing. The main loop writes to it, since
a write blocks. The two meet only in queues.
"""

from ..can.codes import ESTOP
from ..can.frame import Frame
from ..can.queue import FrameQueue
from ..ports import SERIAL_BYTES, SerialPort

_RETURN = ord("\r")
_NEW_LINE = ord("\n")
_BELL = ord("\a")
_FRAME = ord("t")
_OPEN = ord("O")
_CLOSE = ord("C")
_BITRATE = ord("S")
_DIGIT_0 = ord("0")
_LETTER_A = ord("A")
_LOWER_CASE = 0x20  # the bit that makes a letter small
_HEADER_LENGTH = 5  # "t", three digits of identifier, and the length
_LONGEST_LINE = _HEADER_LENGTH + 2 * 8 + 1
_MOST_ANSWERS = 32
_BURST_MS = 2  # of writing, after which the main loop turns to its sensors


def most_tx_bytes(baud: int) -> int:
    """A burst, and the line that may begin just before its end."""
    return min(baud * _BURST_MS // 10_000 + _LONGEST_LINE, SERIAL_BYTES)


class Link:
    def __init__(self, port: SerialPort, baud: int) -> None:
        self.received = FrameQueue(15)
        self.has_estop = False  # This is not queued, so that no flood can crowd it out.
        self.rejected = 0  # lines, modulo 256
        self.dropped = 0  # frames that found no room to go up, modulo 1024
        self._port = port
        self._is_open = True  # from boot, since the host does not know when the head resets
        self._line = bytearray(_LONGEST_LINE)
        self._length = 0
        self._answers = bytearray(_MOST_ANSWERS)  # a ring of one-byte answers to commands
        self._first_answer = 0
        self._end_answer = 0
        self._urgent = FrameQueue(7)
        self._routine = FrameQueue(31)
        self._burst_bytes = most_tx_bytes(baud) - _LONGEST_LINE

    def receive(self) -> None:
        """Called by the tick: turn the port's new bytes into `received` and `has_estop`."""
        self.has_estop = False
        for at in range(self._port.rx_length):
            byte = self._port.rx[at]
            if byte in (_RETURN, _NEW_LINE):
                self._obey_line()
                self._length = 0
                continue
            if byte == _FRAME:  # "t" is no hex digit, so noise before a frame cannot hide it.
                self._length = 0
            if self._length < _LONGEST_LINE:
                self._line[self._length] = byte
                self._length += 1
        self._port.rx_length = 0

    def pass_up(self, frame: Frame, is_urgent: bool) -> None:
        """Called by the tick: queue a frame for the operator."""
        queue = self._urgent if is_urgent else self._routine
        if self._is_open and not queue.push_copy(frame):
            self.dropped = (self.dropped + 1) % 1024

    def transmit(self) -> None:
        """Called by the main loop: fill the port's `tx` with the next burst."""
        self._port.tx_length = 0
        while self._first_answer != self._end_answer and self._has_room():
            self._write(self._answers[self._first_answer])
            self._first_answer = (self._first_answer + 1) % _MOST_ANSWERS
        self._write_frames(self._urgent)
        self._write_frames(self._routine)

    def _obey_line(self) -> None:
        command, length = self._line[0], self._length
        if length == 0:
            return
        if command == _FRAME:
            self._take_frame()
        elif length == 1 and command in (_OPEN, _CLOSE):
            self._is_open = command == _OPEN
            self._answer(_RETURN)
        elif length == 2 and command == _BITRATE:
            self._answer(_RETURN)  # The buses' rate is fixed, but tools set one to open a port.
        else:
            self._reject()

    def _take_frame(self) -> None:
        frame = self.received.spare()
        if not self._parse(frame):
            self._reject()
        elif frame.ident == ESTOP:
            self.has_estop = True
        elif not self.received.push():
            self._reject()

    def _parse(self, frame: Frame) -> bool:
        frame.ident, frame.length = self._read_hex(1, 3), self._read_hex(4, 1)
        if not (0 <= frame.ident <= 0x7FF and 0 <= frame.length <= 8):
            return False
        for at in range(frame.length):
            byte = self._read_hex(_HEADER_LENGTH + 2 * at, 2)
            if byte < 0:
                return False
            frame.data[at] = byte
        return self._length == _HEADER_LENGTH + 2 * frame.length

    def _read_hex(self, start: int, digits: int) -> int:
        """The number at that place in the line, or -1."""
        value = 0
        for at in range(start, start + digits):
            digit, letter = self._line[at] - _DIGIT_0, (self._line[at] & ~_LOWER_CASE) - _LETTER_A
            if 0 <= letter < 6:
                digit = 10 + letter
            elif not 0 <= digit < 10:
                return -1
            value = 16 * value + digit
        return value

    def _reject(self) -> None:
        self.rejected = (self.rejected + 1) % 256
        self._answer(_BELL)

    def _answer(self, byte: int) -> None:
        after = (self._end_answer + 1) % _MOST_ANSWERS
        if after != self._first_answer:
            self._answers[self._end_answer] = byte
            self._end_answer = after

    def _write_frames(self, queue: FrameQueue) -> None:
        while not queue.is_empty() and self._has_room():
            frame = queue.front()
            self._write(_FRAME)
            self._write_hex(frame.ident, 3)
            self._write_hex(frame.length, 1)
            for at in range(frame.length):
                self._write_hex(frame.data[at], 2)
            self._write(_RETURN)
            queue.pop()

    def _write_hex(self, value: int, digits: int) -> None:
        for place in range(digits - 1, -1, -1):
            digit = (value >> 4 * place) % 16
            self._write(_DIGIT_0 + digit if digit < 10 else _LETTER_A + digit - 10)

    def _write(self, byte: int) -> None:
        self._port.tx[self._port.tx_length] = byte
        self._port.tx_length += 1

    def _has_room(self) -> bool:
        return self._port.tx_length < self._burst_bytes
