"""Sends and receives frames over the head's serial link, and finds the link's baud rate.

The link speaks slcan, but one byte of noise would stop python-can's reader for that.
"""

import contextlib
import itertools
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from typing import Protocol

import serial

from eelbot.common.errors import EelError, InputError
from eelbot.logs import OPERATOR_BUS
from eelbot.logs.buses import bus_of
from eelbot.model.robot import load_robot
from eelbot.protocol.slcan import frames_in, to_line
from eelbot.protocol.wire import POLL_S, Message, Wire, is_robot_frame, message, one_line

from .ports import why_not_open

_WRITE_S = 0.5
_LONGEST_LINE = 22
_PTY_BAUD = 115_200  # It has no rate, and macOS refuses it any that POSIX does not list.
_OPEN = b"\rO\r"  # Another slcan tool may have left the link closed.
_WINDOWS_BUFFER_BYTES = 1 << 16  # pyserial asks for 4 kB: 44 ms of a full link.


_COMMON_BAUDS = (921_600, 115_200, 460_800, 230_400, 57_600)
_ROUND_BAUDS = (1_000_000, 2_000_000, 1_500_000, 3_000_000, 500_000, 250_000)
_NOISE_S, _NOISE_BYTES = 0.1, 100  # A head sends a frame every few milliseconds.


class RateSearch:
    """Tries other rates while only noise comes, as from a head with another robot file."""

    def __init__(self, baud: int, set_baud: Callable[[int], None], *likely: int) -> None:
        self._baud = baud
        self._bauds = dict.fromkeys((baud, *likely, *_COMMON_BAUDS, *_ROUND_BAUDS))
        self._set_baud = set_baud
        self._next_bauds: Iterator[int] | None = None
        self._noise_bytes, self._noise_began_s = 0, 0.0

    def add(self, size: int, has_frame: bool, now_s: float) -> None:
        if has_frame:
            self._noise_bytes, self._next_bauds = 0, None
        elif size:
            self._noise_began_s = self._noise_began_s if self._noise_bytes else now_s
            self._noise_bytes += size
        if self._noise_bytes >= _NOISE_BYTES and now_s - self._noise_began_s >= _NOISE_S:
            self._next_bauds = self._next_bauds or self._candidates(self._baud)
            self._baud, self._noise_bytes = next(self._next_bauds), 0
            self._set_baud(self._baud)

    def _candidates(self, last: int) -> Iterator[int]:
        """Go back to the last rate after each try, so that real noise costs a swim little."""
        others = [baud for baud in self._bauds if baud != last]
        return itertools.cycle([one for baud in others for one in (baud, last)])


class BytePort(Protocol):
    """The part of pyserial's port that is used, with a timeout of POLL_S."""

    @property
    def in_waiting(self) -> int: ...

    def read(self, size: int, /) -> bytes: ...

    def write(self, text: bytes, /) -> object: ...

    def close(self) -> None: ...


def open_link(name: str, file_baud: int) -> "SerialLink":
    """Open the link. `name` may end in @BAUD, where the head's rate is not the robot file's."""
    name, baud = _split_rate(name, file_baud)
    try:
        if os.path.realpath(name).startswith(("/dev/pts/", "/dev/ttys")):
            _refuse_terminal_window(name)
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

    return SerialLink(name, port, RateSearch(baud, set_baud, file_baud))


def _split_rate(name: str, file_baud: int) -> tuple[str, int]:
    if not (given := re.fullmatch(r"(.+)@([0-9]{1,12})", name)) or os.path.exists(name):
        return name, file_baud
    try:
        return given[1], load_robot({"boards": {"link_baud": int(given[2])}}).boards.link_baud
    except InputError as error:
        raise InputError(f"{name}: the rate {str(error).rpartition(': ')[2]}") from None


def _refuse_terminal_window(name: str) -> None:
    """Refuse a terminal window, which may have been given an ended simulator's port number."""
    if sys.platform != "win32":
        with open(os.open(name, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK), "rb") as terminal:
            if os.get_terminal_size(terminal.fileno()).columns:
                raise EelError(f"{name}: is somebody's terminal window, not a robot")


class SerialLink(Wire):
    def __init__(self, name: str, port: BytePort, search: RateSearch | None = None) -> None:
        self._port = port
        self._search = search
        self._rest = b""
        super().__init__(name, [self._read_frames])

    def carries(self, sent: Message) -> bool:
        """The head takes only the operator's frames from the link."""
        return is_robot_frame(sent) and (sent.bus == OPERATOR_BUS or sent.arbitration_id == 0)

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
        received = [message(bus_of(ident), ident, data) for ident, data in frames_in(text)]
        if self._search:
            self._search.add(len(text) - len(self._rest), bool(received), time.monotonic())
        self._rest = text.rpartition(b"\r")[2][-_LONGEST_LINE:]
        return received

    def _release(self) -> None:
        self._port.close()
