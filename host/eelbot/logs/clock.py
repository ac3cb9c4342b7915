"""The run's clock: seconds on the head's own clock since the first frame.

A host's timestamps drift and jitter, so times are taken from the uptime in the head's frames.
Those frames are called beats here. `RunClock` fits a whole log, with hindsight, and `LiveClock`
follows frames as they arrive.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eelbot.protocol.frames import GAIT, HEAD_STATUS
from eelfw.core.timebase import SAMPLE_MASK, WRAP_MS

from .arrays import FRAME_DTYPE, OPERATOR_BUS, Frames
from .signals import by_identifier, columns, fields_of

if TYPE_CHECKING:  # It loads python-can, which reading a log does not need.
    from eelbot.protocol.wire import Message

Times = NDArray[np.float64]

_SLACK_S = 0.2  # more than jitter can explain, and less than a head takes to boot
_CYCLE_S = HEAD_STATUS.cycle_ms / 1000
_NEXT_S = 0.1  # A status within this of the one before directly follows it.
_MOST_DRIFT = 0.02
_WINDOW_S = 5.0  # In this long, some frame reaches the log without delay.
_PROMPT_QUANTILE = 0.02  # not the very least delay, which one damaged frame would set
_STALL_S = 0.08  # A simulator that falls behind by more than this gives up that time.
_STALL_BEATS = 25
_BACKLOG_S = 0.05  # A host that was held up has caught up with the frames after this long.
_JITTER_S = 0.005
_AGE_S = (-0.1, 0.3)  # of a sample as it is logged, against the head's frames around it
# Frames that begin with the head's uptime, as it was when they were sampled.
_HAS_SAMPLE = by_identifier(lambda frame: bool({"sample", "uptime"} & {*fields_of(frame)}), False)


class _Beats(NamedTuple):
    """The frames that carry the head's time: its statuses, or else its broadcasts."""

    log_s: Times
    uptime_s: Times  # from Gait frames, only up to a multiple of their wrap
    least_uptime_s: Times


class RunClock:
    """Converts a log's timestamps to the run's clock.

    The log's own clock bridges a reset of the head, and stands in where no frame has the head's.
    Its timestamps must have been repaired: see `Timestamps`.
    """

    def __init__(self, parts: Iterable[Frames]) -> None:
        """It keeps only the head's beats, so the log may be of any length."""
        kept, firsts_s = [np.empty(0, FRAME_DTYPE)], []
        for part in filter(len, parts):
            firsts_s.append(float(part["t_s"].min()))
            kept.append(part[np.isin(part["id"], (HEAD_STATUS.ident, GAIT.ident))])
        frames, self.first_log_s = np.concatenate(kept), min(firsts_s, default=0.0)
        self.restarts_s: list[float] = []  # when the head began again from uptime 0
        beats = _beats(frames, self.first_log_s)
        # How far the log's clock is ahead, as (log times, leads): at each beat, and without delays.
        self._rough = self._smooth = (np.zeros(1), np.zeros(1))
        self._reported_s = np.zeros(0)  # the time of each beat, between two infinities
        self._boots_s = np.zeros(0)  # the time of each uptime 0
        self.has_beats = len(beats.log_s) > 1
        if len(beats.log_s):
            self._follow(beats)

    def head_s(self, log_s: ArrayLike) -> Times:
        """Convert timestamps to the run's clock. It removes their drift, but not their jitter."""
        since_s = np.asarray(log_s, np.float64) - self.first_log_s
        steady_s = since_s - np.interp(since_s, *self._smooth)
        if not len(self._reported_s):
            return np.asarray(steady_s)
        # A simulator on a busy computer keeps no steady pace, so the beats around it set bounds.
        beats_s, reported_s = self._rough[0], self._reported_s
        before, after = np.searchsorted(beats_s, [since_s, since_s + _BACKLOG_S])
        return np.asarray(np.clip(steady_s, reported_s[before] - _JITTER_S, reported_s[after + 1]))

    def stamped(self, frames: Frames) -> Frames:
        """A copy with the times of `sampled_s`, to the millisecond."""
        stamped = frames.copy()
        stamped["t_s"] = self.sampled_s(frames).clip(0).round(3)
        return stamped

    def sampled_s(self, frames: Frames) -> Times:
        """When each frame was sampled, if it says so; else when it arrived."""
        t_s, is_report = self.head_s(frames["t_s"]), _HAS_SAMPLE[frames["id"]]
        low, high = frames["data"][is_report, :2].astype(int).T
        t_s[is_report] = self.sample_s(frames["t_s"][is_report], (low | high << 8) & SAMPLE_MASK)
        return t_s

    def sample_s(
        self, log_s: ArrayLike, sample_ms: ArrayLike, wrap_ms: int = SAMPLE_MASK + 1
    ) -> Times:
        """When reports were sampled, from their `sample`; or from Gait's `time`, with its wrap.

        Where that time cannot be the head's, as from a node that has no lock, this is `head_s`.
        """
        if not len(self._boots_s):
            return self.head_s(log_s)
        since_s = np.asarray(log_s, np.float64) - self.first_log_s
        about_s = since_s - np.interp(since_s, *self._rough)
        boot_s = self._boots_s[np.searchsorted(self.restarts_s, about_s, "right")]
        cycle_s, wrap_s = boot_s + np.asarray(sample_ms) / 1000, wrap_ms / 1000
        exact_s = cycle_s + wrap_s * np.floor((about_s - _AGE_S[0] - cycle_s) / wrap_s)
        return np.where(about_s - exact_s < _AGE_S[1], exact_s.round(3), self.head_s(log_s))

    def _follow(self, beats: _Beats) -> None:
        log_s, uptime_s, _ = beats
        head_s, boots_s, knots = np.empty_like(log_s), [], []
        lead_s = 0.0
        for rows in np.split(np.arange(len(log_s)), _restarts(beats)):
            knot_log_s, knot_lead_s = _least_leads(log_s[rows], uptime_s[rows])
            boot_s = round(knot_lead_s[0] - lead_s, 3)  # so that the lead carries over
            lead_s = knot_lead_s[-1] - boot_s
            head_s[rows] = uptime_s[rows] + boot_s
            knots.append((knot_log_s, knot_lead_s - boot_s))
            boots_s.append(boot_s)
            if rows[0]:
                self.restarts_s.append(float(head_s[rows[0]] - beats.least_uptime_s[rows[0]]))
        self.restarts_s.sort()
        self._boots_s = np.array(boots_s)
        self._rough = log_s, log_s - head_s
        self._reported_s = np.array([-np.inf, *np.maximum.accumulate(head_s), np.inf])
        knot_log_s, knot_lead_s = np.concatenate(knots, axis=1)
        self._smooth = knot_log_s, knot_lead_s


def _beats(frames: Frames, first_log_s: float) -> _Beats:
    """The beats in the log's order of time, without any that disagrees with both neighbours."""
    status = columns(frames, HEAD_STATUS)
    reported = status if len(status["t_s"]) else columns(frames, GAIT)
    order = np.argsort(reported["t_s"], kind="stable")
    log_s = reported["t_s"][order] - first_log_s
    uptime_s = least_s = reported["uptime" if reported is status else "time"][order] / 1000
    if reported is not status:
        uptime_s = log_s - np.unwrap(log_s - least_s, period=WRAP_MS / 1000)
    agrees = np.abs(np.diff(log_s - uptime_s)) < _SLACK_S
    if not agrees.any():
        return _Beats(log_s[:1], uptime_s[:1], least_s[:1])
    kept = np.append(agrees, False) | np.append(False, agrees)
    return _Beats(log_s[kept], uptime_s[kept], least_s[kept])


def _restarts(beats: _Beats) -> NDArray[np.intp]:
    """The first beat after each reset. In a long silence, the uptime need not have fallen."""
    waited_s, counted_s = np.diff(beats.log_s), np.diff(beats.uptime_s)
    slipped = np.abs(waited_s - counted_s) > _SLACK_S + _MOST_DRIFT * waited_s
    had_time = beats.least_uptime_s[1:] < waited_s
    is_held_up = np.abs(counted_s) < _SLACK_S / 2  # The host paused, and the head went on.
    return np.flatnonzero((counted_s < -_SLACK_S) | (slipped & had_time & ~is_held_up)) + 1


def _pauses(log_s: Times, lead_s: Times) -> NDArray[np.intp]:
    """The first beat after each silence, and after each stall, whose delay never goes away."""
    rises_s = np.diff(lead_s)
    least_s = _STALL_S + max(np.median(rises_s), 0) if len(rises_s) else 0
    is_pause = np.diff(log_s) > 1
    for row in np.flatnonzero(rises_s > least_s):
        is_pause[row] |= lead_s[row + 1 :][:_STALL_BEATS].min() - lead_s[row] > least_s
    return np.flatnonzero(is_pause) + 1


def _least_leads(log_s: Times, uptime_s: Times) -> tuple[Times, Times]:
    """Fit a line under the beats of one boot, since a frame is logged late but never early."""
    lead_s = log_s - uptime_s
    knots = []
    for rows in np.split(np.arange(len(log_s)), _pauses(log_s, lead_s)):
        at_s, ahead_s, half = log_s[rows], lead_s[rows], len(rows) // 2
        rate = 0.0
        if at_s[-1] - at_s[0] > 1:
            apart_s = np.maximum(at_s[half:] - at_s[:-half], 1e-6)
            rate = float(np.median((ahead_s[half:] - ahead_s[:-half]) / apart_s))
        windows = min(max(round((at_s[-1] - at_s[0]) / _WINDOW_S), 1), len(rows))
        rest_s = np.array_split(ahead_s - rate * at_s, windows)
        least_s = [np.quantile(part, _PROMPT_QUANTILE) for part in rest_s]
        middles_s = [part.mean() for part in np.array_split(at_s, windows)]
        knot_s = np.array([at_s[0], *middles_s, at_s[-1]])
        knots.append((knot_s, np.pad(least_s, 1, "edge") + rate * knot_s))
    knot_s, knot_lead_s = np.concatenate(knots, axis=1)
    return knot_s, knot_lead_s


class _LiveBeat(NamedTuple):
    host_s: float
    uptime_s: float
    t_s: float


class LiveClock:
    """Gives each arriving frame its time on the run's clock. The host's clock bridges a reset."""

    def __init__(self) -> None:
        self.heard_s = 0.0  # of the latest frame; it never falls
        self._latest: tuple[float, float] | None = None  # that frame, by the host's clock and ours
        self._trusted: _LiveBeat | None = None
        self._uptime_s = 0.0

    def at_s(self, now_s: float) -> float | None:
        """The run's time now. It runs on in a silence, and falls back if the robot had stalled."""
        if not self._latest:
            return None
        host_s, t_s = self._latest
        return max(t_s + now_s - host_s, self.heard_s)

    def stamp(self, heard: "Message") -> float:
        """Return a frame's time on the run's clock. Call it for each frame in turn."""
        host_s, t_s = self._latest = self._latest or (heard.timestamp, 0.0)
        if heard.bus != OPERATOR_BUS:
            # Only the head can say how long a silence was.
            t_s += min(max(heard.timestamp - host_s, 0), _CYCLE_S)
            if HEAD_STATUS.matches(heard.arbitration_id, heard.data):
                uptime_s = HEAD_STATUS.read_raw(bytes(heard.data), "uptime") / 1000
                t_s = self._follow(_LiveBeat(heard.timestamp, uptime_s, t_s))
            self._latest = heard.timestamp, t_s
        self.heard_s = max(self.heard_s, round(t_s, 3))
        return self.heard_s

    def _follow(self, beat: _LiveBeat) -> float:
        """The time of a status. One may be damaged, so a leap counts only if the next agrees."""
        last = self._trusted or beat
        waited_s, counted_s = beat.host_s - last.host_s, beat.uptime_s - last.uptime_s
        is_next = 0 <= beat.uptime_s - self._uptime_s < _NEXT_S
        self._uptime_s = beat.uptime_s
        is_reset = counted_s < 0 or (counted_s > _NEXT_S and beat.uptime_s < waited_s)
        if not (is_next or 0 <= counted_s < waited_s + _SLACK_S):
            return last.t_s + waited_s
        self._trusted = beat._replace(t_s=last.t_s + (waited_s if is_reset else counted_s))
        return self._trusted.t_s
