"""The head's serial link. python-can's slcan would do, but one byte of noise stops its reader."""

import contextlib
import os
import re
import sys
import time
from typing import Protocol

import serial

from eelbot.common.errors import EelError, InputError
from eelbot.logs import OPERATOR_BUS
from eelbot.logs.buses import bus_of
from eelbot.model.robot import load_robot
from eelbot.protocol.slcan import frames_in, to_line
from eelbot.protocol.wire import POLL_S, Message, Wire, is_ours, message, one_line

from .ports import why_not_open
from .rate_search import RateSearch

_WRITE_S = 0.5
_LONGEST_LINE = 22
_PTY_BAUD = 115_200  # It has no rate, and macOS refuses it any that POSIX does not list.
_OPEN = b"\rO\r"  # Another slcan tool may have left the link closed.
_WINDOWS_BUFFER_BYTES = 1 << 16  # pyserial asks for 4 kB: 44 ms of a full link.


class Port(Protocol):
    """As pyserial's, with a timeout of POLL_S."""

    @property
    def in_waiting(self) -> int: ...

    def read(self, size: int, /) -> bytes: ...

    def write(self, text: bytes, /) -> object: ...

    def close(self) -> None: ...


def open_link(name: str, file_baud: int) -> "Link":
    """`name` may end in @ and the head's present rate, where that is not the robot file's."""
    name, baud = _split_rate(name, file_baud)
    try:
        if os.path.realpath(name).startswith(("/dev/pts/", "/dev/ttys")):
            _refuse_a_window(name)
            baud = _PTY_BAUD
        port = serial.serial_for_url(
            name, baud, timeout=POLL_S, write_timeout=_WRITE_S, exclusive=True
        )
        if hasattr(port, "set_buffer_size"):
            port.set_buffer_size(_WINDOWS_BUFFER_BYTES)
        port.write(_OPEN)
    except (OSError, ValueError) as error:
        raise EelError(f"{name}: {why_not_open(error)}") from None

    def set_baud(new: int) -> None:
        with contextlib.suppress(OSError, ValueError):  # Not every adapter has every rate.
            port.baudrate = new
            port.write(_OPEN)

    return Link(name, port, RateSearch(baud, set_baud, file_baud))


def _split_rate(name: str, file_baud: int) -> tuple[str, int]:
    if not (given := re.fullmatch(r"(.+)@([0-9]{1,12})", name)) or os.path.exists(name):
        return name, file_baud
    try:
        return given[1], load_robot({"boards": {"link_baud": int(given[2])}}).boards.link_baud
    except InputError as error:
        raise InputError(f"{name}: the rate {str(error).rpartition(': ')[2]}") from None


def _refuse_a_window(name: str) -> None:
    """Once a simulator ends, its pseudo-terminal's number may go to the next terminal window."""
    if sys.platform != "win32":
        with open(os.open(name, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK), "rb") as terminal:
            if os.get_terminal_size(terminal.fileno()).columns:
                raise EelError(f"{name}: is somebody's terminal window, not a robot")


class Link(Wire):
    def __init__(self, name: str, port: Port, search: RateSearch | None = None) -> None:
        self._port = port
        self._search = search
        self._rest = b""
        super().__init__(name, [self._read_frames])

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
        heard = [message(bus_of(ident), ident, data) for ident, data in frames_in(text)]
        if self._search:
            self._search.hear(len(text) - len(self._rest), bool(heard), time.monotonic())
        self._rest = text.rpartition(b"\r")[2][-_LONGEST_LINE:]
        return heard

    def _release(self) -> None:
        self._port.close()
