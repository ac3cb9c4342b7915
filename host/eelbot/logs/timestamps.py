"""Repairs a log's timestamps as it is read: steps of the host's clock, and rounded times."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from eelbot.protocol.frames import GAIT, HEAD_STATUS
from eelfw.core.timebase import WRAP_MS

from .signals import columns

Rows = NDArray[np.void]  # frames or records

_BACK_S = 0.2  # more than jitter can explain
_PAUSE_S = 60.0  # A shorter pause is left to the robot's clock to judge.
_NO_PAUSE_S = 6 * 3600.0  # No recorder waits this long within one run.
_LASTING = 8  # frames on both sides of a step, so that one damaged timestamp is none
_AROUND = 256  # frames: enough to hold a status of the longest robot
_LEAST_ROUNDED_S = 0.06  # of the robot's time under one timestamp; adapters batch less
_MOST_HELD = 2_000_000  # frames under one timestamp


class Timestamps:
    """Repairs one pass over a log, in the order of the file, and remembers what it did."""

    def __init__(self) -> None:
        self.steps: list[tuple[float, float]] = []  # from and to, by the log's own clock
        self.is_rounded = False
        self.outliers = 0  # single timestamps that are far from those around them

    def repaired(self, parts: Iterable[Rows]) -> Iterator[Rows]:
        return self._without_steps(self._spread(parts))

    def moved_s(self, log_s: float) -> float:
        """Move a time from the host's notes or events as the log's own times were moved."""
        return log_s - sum(max(min(log_s, to_s) - from_s, 0) for from_s, to_s in self.steps)

    def notes(self) -> Iterator[str]:
        if self.steps:
            step_s = self.steps[0][1] - self.steps[0][0]
            more = f", and {len(self.steps) - 1} more times" if self.steps[1:] else ""
            yield (
                f"The log's time steps {'back' if step_s < 0 else 'ahead'} by {abs(step_s):.0f} s"
                f"{more}, as if its clock was set or two logs were joined; that has been closed up."
            )
        if self.outliers:
            yield f"Damaged timestamps, each replaced by the one before it: {self.outliers:,}."
        if self.is_rounded:
            yield (
                "The log's times are rounded, as a spreadsheet saves them. They have been rebuilt "
                "from the robot's clock; across a silence they may be off by the rounding."
            )

    def _spread(self, parts: Iterable[Rows]) -> Iterator[Rows]:
        """Spread out frames that share a timestamp, over as long as the periodic ones show."""
        held: Rows | None = None
        for part in filter(len, parts):
            part = part.copy() if held is None else np.concatenate([held, part])
            others = np.flatnonzero(part["t_s"] != part["t_s"][-1])
            cut = others[-1] + 1 if len(others) else len(part) * (len(part) > _MOST_HELD)
            held = part[cut:]
            if cut:
                yield self._spread_part(part[:cut], float(part["t_s"][-1]))
        if held is not None and len(held):
            yield self._spread_part(held, np.inf)

    def _spread_part(self, part: Rows, next_s: float) -> Rows:
        t_s = part["t_s"]
        firsts = np.flatnonzero(np.diff(t_s, prepend=np.nan) != 0)
        by_status_s, by_gait_s = (
            np.add.reduceat(1.0 * (part["id"] == frame.ident), firsts) * frame.cycle_ms / 1000
            for frame in (HEAD_STATUS, GAIT)
        )
        beats_s = np.maximum(by_status_s, by_gait_s)
        room_s = np.diff(t_s[firsts], append=next_s)
        if not (is_rounded := (beats_s > _LEAST_ROUNDED_S) & (room_s > _LEAST_ROUNDED_S)).any():
            return part
        self.is_rounded = True
        # Some frames may have been lost, or recorded twice.
        lasts_s = np.where(beats_s > 0.7 * room_s, room_s, beats_s) * is_rounded
        counts = np.diff(firsts, append=len(part))
        t_s += (np.arange(len(part)) - firsts.repeat(counts)) * (lasts_s / counts).repeat(counts)
        return part

    def _without_steps(self, parts: Iterable[Rows]) -> Iterator[Rows]:
        """Close up steps of the clock. `rows` keeps some frames on both sides, as context."""
        rows: Rows | None = None
        given, shift_s = 0, 0.0
        source = iter(parts)
        while (part := next(source, None)) is not None or rows is not None:
            if part is not None:
                rows = part if rows is None else np.concatenate([rows, part])
            assert rows is not None
            self.outliers += _replace_outliers(rows["t_s"])
            ready = len(rows) if part is None else max(len(rows) - _AROUND, given)
            out = rows[given:ready].copy()
            out["t_s"] += shift_s
            for row, step_s in _steps(rows, max(given, 1), ready):
                to_s = float(rows["t_s"][row])
                self.steps.append((to_s - step_s, to_s))
                shift_s -= step_s
                out["t_s"][row - given :] -= step_s
            if len(out):
                yield out
            given = min(ready, _AROUND)
            rows = None if part is None else rows[ready - given :]


def _replace_outliers(t_s: NDArray[np.float64]) -> int:
    """Replace them in place. One wrong digit must not stretch the log over days."""
    rows = np.flatnonzero(abs(np.diff(t_s[:-1])) > _PAUSE_S) + 1
    rows = rows[abs(t_s[rows + 1] - t_s[rows - 1]) < _BACK_S]
    rows = rows[np.diff(rows, prepend=-1) > 1]  # The sound one between two outliers is none.
    t_s[rows] = t_s[rows - 1]
    return len(rows)


def _steps(rows: Rows, first: int, end: int) -> Iterator[tuple[int, float]]:
    """The first row after each step, and by how much the clock stepped."""
    t_s = rows["t_s"]
    jumps_s = np.diff(t_s, prepend=t_s[0])
    is_jump = (jumps_s < -_BACK_S) | (jumps_s > _PAUSE_S)
    for row in (first + np.flatnonzero(is_jump[first:end])).tolist():
        jump_s, earlier_s, later_s = jumps_s[row], t_s[:row][-_LASTING:], t_s[row:][:_LASTING]
        before, after = rows[:row][-_AROUND:], rows[row:][:_AROUND]
        if jump_s < 0:
            # Two adapters' frames may follow each other in blocks, but not the same identifier's.
            fewer, more = sorted((after["id"], before["id"]), key=len)
            if later_s.max() < earlier_s.min() and np.isin(fewer, more).mean() > 0.5:
                yield row, float(jump_s)
        elif later_s.min() - earlier_s.max() > _PAUSE_S and np.ptp(earlier_s) < _NO_PAUSE_S:
            counted_s = _counted_s(before, after)
            if counted_s is not None or jump_s > _NO_PAUSE_S:
                yield row, float(jump_s - (counted_s or 0))


def _counted_s(before: Rows, after: Rows) -> float | None:
    """How long a jump took by the head's clock, if that was only a moment."""
    for frame, name, wrap_ms in ((HEAD_STATUS, "uptime", 1 << 62), (GAIT, "time", WRAP_MS)):
        earlier, later = columns(before, frame), columns(after, frame)
        if len(earlier[name]) and len(later[name]):
            counted_s = (later[name][0] - earlier[name][-1]) % wrap_ms / 1000
            around_s = before["t_s"][-1] - earlier["t_s"][-1] + later["t_s"][0] - after["t_s"][0]
            is_moment = max(counted_s, around_s) <= 3 * frame.cycle_ms / 1000
            return max(float(counted_s - around_s), 0.0) if is_moment else None
    return None
