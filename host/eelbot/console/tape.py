"""Frames by identifier and time. All that the console shows, live or replayed, is read from one."""

import bisect
import math
import threading
from array import array
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from eelbot.logs import Frames
from eelbot.logs.signals import Field, fields_of
from eelbot.logs.trace import Series
from eelbot.protocol.frames import FRAMES, numbers_of
from eelbot.protocol.schema import Frame

_LENGTHS = {frame.ident + n: frame.length for frame in FRAMES for n in numbers_of(frame)}
_BYTES = 8  # kept of each payload
_SLACK_S = 5.0  # Forgetting moves memory, so it is done in batches.


class Tape:
    """Any thread may add or read. It forgets after `keep_s`, but never a frame's latest."""

    def __init__(self, keep_s: float = math.inf) -> None:
        self._keep_s = keep_s
        self._times_s = {ident: array("d") for ident in _LENGTHS}
        self._payloads = {ident: bytearray() for ident in _LENGTHS}
        self._lock = threading.Lock()

    def add(self, t_s: float, ident: int, data: bytes | bytearray) -> None:
        if not _LENGTHS.get(ident, math.inf) <= len(data) <= _BYTES:
            return
        with self._lock:
            times_s, payloads = self._times_s[ident], self._payloads[ident]
            times_s.append(t_s)
            payloads += data.ljust(_BYTES, b"\0")
            if t_s - times_s[0] > self._keep_s + _SLACK_S:
                count = bisect.bisect_left(times_s, t_s - self._keep_s)
                del times_s[:count], payloads[: count * _BYTES]

    def add_log(self, t_s: Series, frames: Frames) -> None:
        order = np.lexsort((t_s, frames["id"]))
        idents, starts = np.unique(frames["id"][order], return_index=True)
        for ident, rows in zip(idents.tolist(), np.split(order, starts[1:]), strict=True):
            if ident in _LENGTHS:
                whole = rows[frames["length"][rows] >= _LENGTHS[ident]]
                self._times_s[ident].frombytes(t_s[whole].tobytes())
                self._payloads[ident] += frames["data"][whole].tobytes()

    def latest(self, frame: Frame, number: int, t_s: float) -> dict[str, Any]:
        """The signals as of that time, with their `age_s`; empty if it had not been heard."""
        ident = frame.ident + number
        with self._lock:
            if (row := bisect.bisect_right(self._times_s[ident], t_s) - 1) < 0:
                return {}
            age_s = t_s - self._times_s[ident][row]
            data = bytes(self._payloads[ident][row * _BYTES : row * _BYTES + frame.length])
        return frame.decode(data) | {"age_s": age_s}

    def between(
        self, frame: Frame, number: int, names: Sequence[str], start_s: float, end_s: float
    ) -> tuple[Series, Series]:
        """Times, and a column for each of those signals."""
        ident = frame.ident + number
        with self._lock:
            times_s = self._times_s[ident]
            first, last = bisect.bisect_left(times_s, start_s), bisect.bisect_right(times_s, end_s)
            t_s = np.array(times_s[first:last])
            payloads = np.frombuffer(self._payloads[ident][first * _BYTES : last * _BYTES], "u1")
        fields = _fields(frame.ident)
        columns = [fields[name].values(payloads.reshape(-1, _BYTES)) for name in names]
        return t_s, np.column_stack(columns).astype(np.float64)


@cache
def _fields(ident: int) -> dict[str, Field]:
    (frame,) = (frame for frame in FRAMES if frame.ident == ident)
    return {field.name: field for field in fields_of(frame)}
