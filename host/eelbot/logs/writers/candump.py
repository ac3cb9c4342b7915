"""Writes frames as the text of `candump -L`: at once, or to a file from a background thread."""

import contextlib
import os
import threading
import time
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from eelbot.common.errors import EelError

from ..arrays import ERROR_FLAG, RECORD_DTYPE, Frames, Records, records_of
from .digits import Text, digits, fixed_point, join_columns, side_by_side, to_string

_WRITE_S = 0.2
_SYNC_S = 1.0
_MOST_WAITING = 500_000  # frames: five minutes of the default robot, in about 130 MB
_BATCH_FRAMES = 10_000
_CLOSING_S = 10.0


def to_candump(frames: Frames | Records) -> str:
    counts, marks = frames["length"], list[Text]()
    ident = digits(frames["id"], least=3, base=16)
    if frames.dtype == RECORD_DTYPE:
        ident = digits(frames["id"] | np.uint32(ERROR_FLAG) * frames["is_error"], least=8, base=16)
        ident[:5] *= frames["is_extended"] | frames["is_error"]
        is_remote = frames["is_remote"]
        fd_flags = digits(frames["is_bitrate_switched"] + 2 * frames["is_error_passive"])
        marks.append(side_by_side("R", digits(counts) * (counts > 0)) * is_remote)
        marks.append(side_by_side("#", fd_flags) * (frames["is_fd"] & ~is_remote))
        counts = counts * ~is_remote
    is_used = np.arange(counts.max(initial=0)) < counts[:, None]
    data = join_columns(digits(frames["data"][:, : is_used.shape[1]], least=2, base=16) * is_used)
    t_s, channel = fixed_point(frames["t_s"], decimals=6), digits(frames["bus"] - 1)
    return to_string(side_by_side("(", t_s, ") can", channel, " ", ident, "#", *marks, data, "\n"))


class LogRecorder:
    """Appends python-can messages to a file from a thread, so that a stalled disk delays nobody.

    After a failure it takes nothing more, so the log has no hidden gap.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.written = 0  # frames
        self.first_s: float | None = None  # the first frame's timestamp
        self.failure: EelError | None = None
        self._waiting: deque[Any] = deque()
        self._is_closing = threading.Event()
        self._thread = threading.Thread(target=self._write_until_closed, daemon=True)
        self._thread.start()

    def add(self, messages: Iterable[Any]) -> None:
        if self.first_s is None and (messages := list(messages)):
            self.first_s = messages[0].timestamp
        if not self.failure and len(self._waiting) > _MOST_WAITING:
            self._fail("the disk has stalled for too long")
        if not self.failure:
            self._waiting.extend(messages)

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
                    waiting = [self._waiting.popleft() for _ in range(len(self._waiting))]
                    for first in range(0, len(waiting), _BATCH_FRAMES):
                        batch = waiting[first : first + _BATCH_FRAMES]
                        self._write(file.fileno(), records_of(batch))
                    if is_last or time.monotonic() - synced_s > _SYNC_S - _WRITE_S:
                        synced_s = time.monotonic()
                        if self.path.is_file():  # A pipe cannot be synced.
                            os.fsync(file.fileno())
        except OSError as error:
            self._fail(str(error.strerror))

    def _write(self, descriptor: int, records: Records) -> None:
        text, done = to_candump(records).encode(), 0
        try:
            while done < len(text):
                done += os.write(descriptor, text[done:])
        finally:
            self.written += text.count(b"\n", 0, done)
            if cut := done - text.rfind(b"\n", 0, done) - 1:  # Half a line could pass for a frame.
                with contextlib.suppress(OSError):
                    os.ftruncate(descriptor, os.fstat(descriptor).st_size - cut)
