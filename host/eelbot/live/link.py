"""The head's serial link. python-can's slcan would do, but one byte of noise stops its reader."""

import errno
import os

import serial

from ..errors import EelError
from ..logs import OPERATOR_BUS
from ..protocol.slcan import frames_in, to_line
from .wire import POLL_S, Message, Wire, bus_of, is_ours, message, one_line

_WRITE_S = 0.5
_LONGEST_LINE = 22
_CAUSES = {
    errno.ENOENT: "no such port",
    errno.EACCES: "permission denied; on Linux, join the group dialout",
    errno.EAGAIN: "another program is using this port",
    errno.EBUSY: "another program is using this port",
}


class Link(Wire):
    def __init__(self, port: str, baud: int) -> None:
        try:
            self._port = serial.serial_for_url(
                port, baud, timeout=POLL_S, write_timeout=_WRITE_S, exclusive=True
            )
            self._port.write(b"\rO\r")  # Another slcan tool may have left it closed.
        except (OSError, ValueError) as error:
            number = getattr(error, "errno", None) or 0
            cause = _CAUSES.get(number) or (os.strerror(number) if number else one_line(error))
            raise EelError(f"{port}: {cause}") from None
        self._rest = b""
        super().__init__(port, [self._read_frames])

    def carries(self, sent: Message) -> bool:
        """The head takes only the operator's frames from the link."""
        return is_ours(sent) and (sent.bus == OPERATOR_BUS or sent.arbitration_id == 0)

    def try_send(self, sent: Message) -> bool:
        try:
            self._port.write(to_line(sent.arbitration_id, bytes(sent.data)))
        except OSError as error:
            self.refusal = one_line(error)
            return False
        return True

    def _read_frames(self) -> list[Message]:
        text = self._rest + self._port.read(1)
        text += self._port.read(self._port.in_waiting)
        self._rest = text.rpartition(b"\r")[2][-_LONGEST_LINE:]
        return [message(bus_of(ident), ident, data) for ident, data in frames_in(text)]

    def _release(self) -> None:
        self._port.close()
