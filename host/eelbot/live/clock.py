"""The run's clock while it is being recorded, as `analysis.clock` finds it afterwards."""

from typing import NamedTuple

from eelbot.logs import OPERATOR_BUS
from eelbot.protocol.frames import HEAD_STATUS
from eelbot.protocol.wire import Message, now_s

_CYCLE_S = HEAD_STATUS.cycle_ms / 1000
_NEXT_S = 0.1  # A status within this of the one before is its sequel.
_SLACK_S = 0.2


class _Beat(NamedTuple):
    host_s: float
    uptime_s: float
    t_s: float


class LiveClock:
    """Seconds on the head's clock since the first frame. The host's clock bridges a reset."""

    def __init__(self) -> None:
        self.heard_s = 0.0  # of the latest frame; it never falls
        self._latest: tuple[float, float] | None = None  # that frame, by the host's clock and ours
        self._trusted: _Beat | None = None
        self._uptime_s = 0.0

    def now_s(self) -> float | None:
        """Through a silence it runs on, and comes back if the robot turns out to have stalled."""
        if not self._latest:
            return None
        host_s, t_s = self._latest
        return max(t_s + now_s() - host_s, self.heard_s)

    def stamp(self, heard: Message) -> float:
        """Call for each frame in turn."""
        host_s, t_s = self._latest = self._latest or (heard.timestamp, 0.0)
        if heard.bus != OPERATOR_BUS:
            # Only the head can say how long a silence was.
            t_s += min(max(heard.timestamp - host_s, 0), _CYCLE_S)
            if (heard.arbitration_id, heard.dlc) == (HEAD_STATUS.ident, HEAD_STATUS.length):
                uptime_s = HEAD_STATUS.read_raw(bytes(heard.data), "uptime") / 1000
                t_s = self._follow(_Beat(heard.timestamp, uptime_s, t_s))
            self._latest = heard.timestamp, t_s
        self.heard_s = max(self.heard_s, round(t_s, 3))
        return self.heard_s

    def _follow(self, beat: _Beat) -> float:
        """One damaged status must not set the clock, so a leap needs a second status."""
        last = self._trusted or beat
        waited_s, counted_s = beat.host_s - last.host_s, beat.uptime_s - last.uptime_s
        is_sequel = 0 <= beat.uptime_s - self._uptime_s < _NEXT_S
        self._uptime_s = beat.uptime_s
        is_reset = counted_s < 0 or (counted_s > _NEXT_S and beat.uptime_s < waited_s)
        if not (is_sequel or 0 <= counted_s < waited_s + _SLACK_S):
            return last.t_s + waited_s
        self._trusted = beat._replace(t_s=last.t_s + (waited_s if is_reset else counted_s))
        return self._trusted.t_s
