"""The latest that was heard of each frame, and the robot's own time."""

from collections import deque

import numpy as np

from eelbot.analysis.load import BIT_S, wire_bits
from eelbot.logs import FRAME_DTYPE
from eelbot.protocol.choices import STATE
from eelbot.protocol.frames import HEAD_STATUS
from eelbot.protocol.schema import Frame
from eelbot.protocol.wire import Message, now_s

_RECENT_S = 1.0
_LONGEST_GAP_MS = 10_000


class Monitor:
    def __init__(self) -> None:
        self.state = ""  # until the head is heard
        self.clock_s = 0.0  # by the head's uptime since it was first heard, across its resets
        self._uptime_ms: float | None = None
        self._first_s = now_s()
        self._latest: dict[int, Message] = {}
        self._recent: deque[Message] = deque()

    def hear(self, heard: Message) -> None:
        self._latest[heard.arbitration_id] = heard
        self._recent.append(heard)
        while heard.timestamp - self._recent[0].timestamp > _RECENT_S:
            self._recent.popleft()
        if heard.arbitration_id == HEAD_STATUS.ident and (status := self.values(HEAD_STATUS)):
            self.state = STATE.name_of(int(status["state"]))
            gap_ms = 0 if self._uptime_ms is None else status["uptime"] - self._uptime_ms
            self.clock_s += gap_ms / 1000 if 0 < gap_ms < _LONGEST_GAP_MS else 0
            self._uptime_ms = status["uptime"]

    def values(self, frame: Frame, number: int = 0) -> dict[str, float]:
        """Empty if it has not been heard whole."""
        heard = self._latest.get(frame.ident + number)
        is_whole = heard is not None and len(heard.data) >= frame.length
        return frame.decode(bytes(heard.data[: frame.length])) if heard and is_whole else {}

    def age_s(self, frame: Frame, number: int = 0) -> float | None:
        heard = self._latest.get(frame.ident + number)
        return None if heard is None else max(now_s() - heard.timestamp, 0.0)

    def idents(self) -> list[int]:
        return list(self._latest)

    def loads(self) -> tuple[float, float]:
        """Of both buses from 0 to 1, by the frames heard in the last second."""
        since_s = max(now_s() - _RECENT_S, self._first_s)
        rows = [
            (0, heard.bus, heard.arbitration_id, heard.dlc, list(heard.data.ljust(8, b"\0")))
            for heard in list(self._recent)
            if heard.timestamp > since_s
        ]
        frames = np.array(rows, FRAME_DTYPE)
        shares = wire_bits(frames) * BIT_S / max(now_s() - since_s, BIT_S)
        return float(shares[frames["bus"] == 1].sum()), float(shares[frames["bus"] != 1].sum())
