"""Keeps the latest values of each frame from a live robot, its clock, and its buses' load."""

import math
from collections import deque
from typing import Any

from eelbot.analysis.buses import BIT_S, wire_bits
from eelbot.logs.arrays import records_of, robot_frames_of
from eelbot.logs.clock import LiveClock
from eelbot.logs.history import FrameHistory
from eelbot.logs.signals import readable
from eelbot.protocol.choices import STATE
from eelbot.protocol.frames import HEAD_STATUS
from eelbot.protocol.schema import FrameType
from eelbot.protocol.wire import Message, now_s

_RECENT_S = 1.0


class Monitor:
    def __init__(self) -> None:
        self.state = ""  # until the head's first status
        self.clock_s = 0.0  # on the run's clock, as of the head's latest status
        self.has_frames = False
        self._clock = LiveClock()
        self._history = FrameHistory(keep_s=0)
        self._first_s = now_s()
        self._recent: deque[Message] = deque()  # Frames of other devices load a bus too.

    def add(self, received: Message) -> None:
        self.has_frames = True
        self._history.add(received.timestamp, received.arbitration_id, received.data)
        self._recent.append(received)
        while received.timestamp - self._recent[0].timestamp > _RECENT_S:
            self._recent.popleft()
        if HEAD_STATUS.matches(received.arbitration_id, received.data):
            self.state = STATE.name_of(HEAD_STATUS.read_raw(bytes(received.data), "state"))
            self.clock_s = self._clock.stamp(received)

    def values(self, frame: FrameType, number: int = 0) -> dict[str, Any]:
        """A frame's latest signals; empty if it has never been received."""
        return self._history.latest(frame, number, math.inf)

    def named(self, frame: FrameType, number: int = 0) -> dict[str, Any]:
        """Like `values`, but rounded, and with the names from the value tables."""
        values = self.values(frame, number)
        return {s.name: readable(s, values[s.name]) for s in frame.signals if values}

    def age_s(self, frame: FrameType, number: int = 0) -> float | None:
        last_s = self._history.last_s(frame, number)
        return None if last_s is None else max(now_s() - last_s, 0.0)

    def loads(self) -> tuple[float, float]:
        """Each bus's load from 0 to 1, over the last second."""
        since_s = max(now_s() - _RECENT_S, self._first_s)
        frames = robot_frames_of(records_of(list(self._recent)))
        frames = frames[frames["t_s"] > since_s]
        shares = wire_bits(frames) * BIT_S / max(now_s() - since_s, BIT_S)
        return float(shares[frames["bus"] == 1].sum()), float(shares[frames["bus"] != 1].sum())
