"""A pseudo-terminal that stands for the head's serial port, for `eel sim --link pty`."""

import contextlib
import os
import re
import select
import sys

from eelbot.common.errors import InputError

_MOST_UNREAD_BYTES = 1 << 16
_LONGEST_LINE = 64  # The head refuses far shorter ones.


class PseudoTerminal:
    def __init__(self) -> None:
        if sys.platform == "win32":
            raise InputError("--link pty: Windows has no pseudo-terminals; use --interface")
        import tty

        self._master, slave = os.openpty()
        tty.setraw(slave)
        self.port = os.ttyname(slave)
        os.close(slave)  # Now the master can tell whether anybody has the port open.
        os.set_blocking(self._master, False)
        self._hang_up = select.poll()
        self._hang_up.register(self._master, select.POLLHUP)
        self._received = b""
        self._unread = bytearray()

    def read_lines(self) -> list[bytes]:
        """Whole lines only, so that they cannot interleave with a scenario's commands."""
        with contextlib.suppress(OSError):  # nothing to read, or nobody there
            self._received += os.read(self._master, 1024)
        *lines, rest = re.split(rb"[\r\n]", self._received)
        self._received = rest[-_LONGEST_LINE:]
        return [line[-_LONGEST_LINE:] + b"\r" for line in lines if line]

    def write(self, text: bytes) -> None:
        """As on a wire, what nobody reads is lost."""
        # Not just any event: macOS may answer that it cannot poll a device.
        if any(event & select.POLLHUP for _, event in self._hang_up.poll(0)):
            self._unread.clear()
            return
        if len(self._unread) < _MOST_UNREAD_BYTES:
            self._unread += text
        with contextlib.suppress(OSError):
            del self._unread[: os.write(self._master, self._unread)]

    def close(self) -> None:
        os.close(self._master)
