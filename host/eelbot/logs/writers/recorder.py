"""Write frames to a log from a thread of its own, so that a stalled disk holds up nobody."""

import contextlib
import os
import threading
import time
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from eelbot.common.errors import EelError

from ..arrays import ERROR_FLAG

if TYPE_CHECKING:  # It loads python-can, which a simulation does not need.
    from eelbot.protocol.wire import Message

_WRITE_S = 0.2
_SYNC_S = 1.0
_MOST_WAITING = 500_000  # frames: five minutes of the default robot, in about 50 MB
_CLOSING_S = 10.0


def to_line(heard: "Message") -> str:
    """As `candump -L` writes it."""
    ident, payload = heard.arbitration_id, heard.data.hex().upper()
    if heard.is_error_frame:
        name = f"{ident & (ERROR_FLAG - 1) | ERROR_FLAG:08X}"
    else:
        name = f"{ident:08X}" if heard.is_extended_id else f"{ident:03X}"
    if heard.is_remote_frame:
        payload = f"R{heard.dlc or ''}"
    elif heard.is_fd:
        payload = f"#{heard.bitrate_switch + 2 * heard.error_state_indicator}{payload}"
    return f"({heard.timestamp:.6f}) can{heard.bus - 1} {name}#{payload}\n"


class LogRecorder:
    """Appends to `path`. After a failure it takes nothing more, so the log has no hidden gap."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.written = 0  # frames
        self.first_s: float | None = None  # the first frame's timestamp
        self.failure: EelError | None = None
        self._waiting: deque[str] = deque()
        self._is_closing = threading.Event()
        self._thread = threading.Thread(target=self._write_until_closed, daemon=True)
        self._thread.start()

    def add(self, messages: Iterable["Message"]) -> None:
        if self.first_s is None and (messages := list(messages)):
            self.first_s = messages[0].timestamp
        if not self.failure and len(self._waiting) > _MOST_WAITING:
            self._fail("the disk has stalled for too long")
        if not self.failure:
            self._waiting.extend(map(to_line, messages))

    def close(self) -> None:
        self._is_closing.set()
        self._thread.join(_CLOSING_S)
        if self._thread.is_alive():
            self._fail("the disk has stalled")

    def _fail(self, cause: str) -> None:
        kept = f"the first {self.written} frames are on disk"
        self.failure = self.failure or EelError(f"{self.path}: {cause}; {kept}")

    def _write_until_closed(self) -> None:
        try:
            with self.path.open("ab", buffering=0) as file:
                synced_s, is_last = time.monotonic(), False
                while not is_last:
                    is_last = self._is_closing.wait(_WRITE_S)
                    self._write(file.fileno())
                    if is_last or time.monotonic() - synced_s > _SYNC_S - _WRITE_S:
                        synced_s = time.monotonic()
                        if self.path.is_file():  # A pipe cannot be synced.
                            os.fsync(file.fileno())
        except OSError as error:
            self._fail(str(error.strerror))

    def _write(self, descriptor: int) -> None:
        text = "".join([self._waiting.popleft() for _ in range(len(self._waiting))]).encode()
        done = 0
        try:
            while done < len(text):
                done += os.write(descriptor, text[done:])
        finally:
            self.written += text.count(b"\n", 0, done)
            if cut := done - text.rfind(b"\n", 0, done) - 1:  # Half a line could pass for a frame.
                with contextlib.suppress(OSError):
                    os.ftruncate(descriptor, os.fstat(descriptor).st_size - cut)
