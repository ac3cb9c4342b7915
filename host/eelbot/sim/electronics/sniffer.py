"""A lossless sniffer on both CAN buses and the operator's link. It is the source of can.log."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from eelbot.logs import FRAME_DTYPE, OPERATOR_BUS, Frames

_CAPACITY = 200_000  # more than four seconds of two full buses; later frames are dropped

TimedFrame = tuple[float, int, bytes]  # nanoseconds, identifier, data


class Sniffer:
    def __init__(self) -> None:
        self._count = 0
        self._time_ns = np.zeros(_CAPACITY)
        self._header = np.zeros((_CAPACITY, 3), np.int64)
        self._data = np.zeros((_CAPACITY, 8), np.uint8)
        self._from_operator: list[TimedFrame] = []

    def add(
        self, now_ns: float, bus: int, ident: int, length: int, data: NDArray[np.uint8]
    ) -> None:
        if now_ns < 0 or self._count == _CAPACITY:
            return
        row = self._count
        self._count = row + 1
        self._time_ns[row] = now_ns
        self._header[row, 0], self._header[row, 1], self._header[row, 2] = bus, ident, length
        for i in range(8):
            self._data[row, i] = data[i] if i < length else 0

    def add_from_operator(self, frames: Sequence[TimedFrame]) -> None:
        """Called from Python, which fills a list much faster than it fills arrays."""
        self._from_operator += (frame for frame in frames if frame[0] >= 0)

    def take(self) -> Frames:
        """The frames since the last call, in order of time."""
        self._store_operators_frames()
        order = np.argsort(self._time_ns[: self._count], kind="stable")
        self._count = 0
        frames = np.empty(len(order), FRAME_DTYPE)
        frames["t_s"] = self._time_ns[order] // 1000 / 1e6
        frames["bus"], frames["id"], frames["length"] = self._header[order].T
        frames["data"] = self._data[order]
        return frames

    def _store_operators_frames(self) -> None:
        sent, self._from_operator = self._from_operator[: _CAPACITY - self._count], []
        if not sent:
            return
        rows = slice(self._count, self._count + len(sent))
        self._count = rows.stop
        self._time_ns[rows] = [now_ns for now_ns, _, _ in sent]
        self._header[rows] = [(OPERATOR_BUS, ident, len(data)) for _, ident, data in sent]
        padded = b"".join(data.ljust(8, b"\0") for _, _, data in sent)
        self._data[rows] = np.frombuffer(padded, np.uint8).reshape(-1, 8)
