"""Serve any periodic signal, or a motor's angle with its setpoint, thinned for a strip chart."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from eelbot.analysis.series import GAP_S, interpolated
from eelbot.logs.history import FrameHistory
from eelbot.logs.signals import MEMBERS
from eelbot.logs.trace import Series
from eelbot.model.robot import Robot
from eelbot.model.robot.names import motor_name
from eelbot.protocol.frames import CRANKS, TRACKING
from eelbot.protocol.schema import FrameType, Signal
from eelbot.web.signals import display

_BUCKETS = 250  # Each gives its lowest and its highest sample, so that no spike is lost.
_BOOKKEEPING = ("crc", "counter", "sample")
_TRACKING_GAP_S = 0.8  # With 48 vertebrae, Tracking comes only every 0.32 s.


class Plots:
    def __init__(self, history: FrameHistory, robot: Robot) -> None:
        self._history = history
        self._motors = {
            motor_name(vertebra, m): (CRANKS, vertebra, CRANKS.signal(f"q{m}"))
            for vertebra in range(1, robot.vertebrae + 1)
            for m in (1, 2, 3)
        }
        self._signals = self._motors | dict(_signals(robot))

    def __contains__(self, name: str) -> bool:
        return name in self._signals

    def catalogue(self) -> list[dict[str, Any]]:
        return [
            {
                "name": name,
                **display(signal),
                "comment": signal.comment,
                "place": f"{frame.each.replace('board', 'node')} {number}" if frame.each else "",
                "has_setpoint": name in self._motors,
            }
            for name, (frame, number, signal) in self._signals.items()
        ]

    def shown(self, name: str, span_s: float, end_s: float) -> dict[str, Any]:
        frame, number, signal = self._signals[name]
        t_s, columns = self._history.between(frame, number, [signal.name], end_s - span_s, end_s)
        lines = {"values": columns[:, 0]}
        if name in self._motors:
            errors = self._history.between(
                TRACKING, number, [f"{signal.name}_error"], end_s - span_s - _TRACKING_GAP_S, end_s
            )
            lines["setpoints"] = (columns + interpolated(t_s, *errors, _TRACKING_GAP_S))[:, 0]
        rows = np.unique(np.concatenate([_extremes(t_s, one, span_s) for one in lines.values()]))
        t_s = t_s[rows]
        gaps = np.flatnonzero(np.diff(t_s) > 2 * GAP_S + 2 * span_s / _BUCKETS) + 1
        shown = {
            key: _to_json_list(np.insert(one[rows], gaps, np.nan)) for key, one in lines.items()
        }
        times = np.insert(t_s, gaps, t_s[gaps - 1]).round(3).tolist()
        return {"signal": name, "end_s": end_s, "span_s": span_s, "t_s": times, **shown}


def _extremes(t_s: Series, values: Series, span_s: float) -> Any:
    """The rows to keep. Buckets are fixed in time, or the line would shimmer as it scrolls."""
    if len(t_s) <= 2 * _BUCKETS:
        return np.arange(len(t_s))
    buckets = t_s // (span_s / _BUCKETS)
    by_value, firsts = np.lexsort((values, buckets)), np.flatnonzero(np.diff(buckets)) + 1
    return by_value[np.concatenate([[0, -1], firsts, firsts - 1])]


def _to_json_list(values: Series) -> Any:
    return np.where(np.isnan(values), np.array(None), values.round(4)).tolist()


def _signals(robot: Robot) -> Iterator[tuple[str, tuple[FrameType, int, Signal]]]:
    for member in MEMBERS.values():
        frame, number = member
        most = robot.vertebrae if frame.each == "vertebra" else robot.nodes
        for signal in frame.signals if frame.cycle_ms and number <= most else ():
            if signal.name not in _BOOKKEEPING:
                yield f"{member.name}.{signal.name}", (frame, number, signal)
