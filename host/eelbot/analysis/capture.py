"""A log, or a part of it, in memory and on the head's clock."""

import math
from collections.abc import Iterable

import numpy as np

from eelfw.core.timebase import WRAP_MS

from ..errors import InputError
from ..logs import Frames
from ..logs.recognition import is_an_eel
from ..logs.signals import columns
from ..protocol.frames import GAIT, HEAD_STATUS
from ..protocol.schema import Frame
from ..trace import Series
from .clock import Timeline, run_forward
from .series import STEP_S

MOST_S = 7200
MOST_FRAMES = 12_000_000
_NO_EEL = "holds no frames of an eel robot; eel decode --dbc FILE reads other logs"
_TOO_MUCH = "one report covers {}; choose a part with --start and --end"

Columns = dict[str, Series]


class Capture:
    """Times are seconds from the log's first frame. `name` is for messages."""

    def __init__(
        self, name: str, parts: Iterable[Frames], start_s: float | None, end_s: float | None
    ) -> None:
        self.name = name
        self.frames, first_log_s = _gather(name, parts, start_s, end_s)
        if not is_an_eel(self.frames):
            raise InputError(f"{name}: {_NO_EEL}")
        self.steps_back = run_forward(self.frames)
        self.idents = self.frames["id"].astype(np.uint16)
        self._timeline = Timeline(self.frames)
        self.start_s = round(self._timeline.first_log_s - first_log_s, 3) if start_s else 0.0
        self.end_s = max(float(self.arrival_s(self.frames["t_s"].max())), self.start_s)
        if (span_s := self.end_s - self.start_s) > MOST_S:
            raise InputError(f"{name}: spans {span_s:.0f} s, but {_TOO_MUCH.format(f'{MOST_S} s')}")
        self.restarts_s = [self.start_s + t_s for t_s in self._timeline.restarts_s]
        self.grid_s = self.start_s + STEP_S * np.arange(round(span_s / STEP_S) + 1)

    def arrival_s(self, log_s: Series) -> Series:
        return self.start_s + self._timeline.head_s(log_s)

    def read(self, frame: Frame, number: int = 0) -> Columns:
        """Its signals in order of time, with `t_s` the time of sampling where the frame has it."""
        found = columns(self.frames[self.idents == frame.ident + number], frame, number)
        log_s, timeline = found["t_s"], self._timeline
        if frame is GAIT:
            t_s = timeline.sample_s(log_s, found["time"], WRAP_MS)
        elif frame is HEAD_STATUS or "sample" in found:
            t_s = timeline.sample_s(log_s, found["uptime" if frame is HEAD_STATUS else "sample"])
        else:
            t_s = timeline.head_s(log_s)
        # A frame is there twice if both the link and a bus were recorded.
        t_s, rows = np.unique(t_s, return_index=True)
        signals = {name: values[rows].astype(np.float64) for name, values in found.items()}
        return signals | {"t_s": self.start_s + t_s}


def _gather(
    name: str, parts: Iterable[Frames], start_s: float | None, end_s: float | None
) -> tuple[Frames, float]:
    """The frames between two times, and the timestamp of the log's first."""
    low_s, high_s = start_s or -math.inf, math.inf if end_s is None else end_s
    kept, count, first_s, last_s = [], 0, math.nan, -math.inf
    for part in filter(len, parts):
        if math.isnan(first_s):
            first_s = float(part["t_s"][0])
        since_s = part["t_s"] - first_s
        last_s = max(last_s, since_s.max())
        kept.append(part[(since_s >= low_s) & (since_s <= high_s)])
        if (count := count + len(kept[-1])) > MOST_FRAMES:
            raise InputError(f"{name}: too long: {_TOO_MUCH.format(f'{MOST_FRAMES:,} frames')}")
    if math.isnan(first_s):
        raise InputError(f"{name}: {_NO_EEL}")
    if not count:
        until = "its end" if end_s is None else f"{end_s:g} s"
        raise InputError(
            f"{name}: has no frames from {start_s or 0:g} s to {until}; it lasts {last_s:.2f} s"
        )
    return np.concatenate(kept), first_s
