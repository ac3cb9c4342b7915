"""Detects periods in which a bus loses frames, but too briefly to stop the robot."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eelbot.protocol.frames import GAIT, HEAD_STATUS, MAX_VERTEBRAE, NODE_STATUS
from eelfw.core.can import codes

from .. import Frames
from ..signals import fields_of
from .problems import Problem

_APART_S = 0.6  # between two periods
_LEAST_FRAMES = 3  # that one board must lose in a period
_LONGEST_S = 0.2  # between two statuses; a longer gap is a silence
_HEAD = fields_of(HEAD_STATUS)
_NODE = fields_of(NODE_STATUS)


@dataclass
class _Period:
    from_s: float
    to_s: float
    lost: dict[int, int]  # by the board that tells

    @property
    def counts(self) -> bool:
        return max(self.lost.values()) >= _LEAST_FRAMES


class FrameLosses:
    """Counts lost frames, but only in a swim: at rest a board may pause to write its flash."""

    def __init__(self) -> None:
        self._periods: dict[int, list[_Period]] = {1: [], 2: []}  # by bus
        self._t_s = np.full(MAX_VERTEBRAE + 1, -math.inf)  # of each board's last status
        self._counts = np.zeros(MAX_VERTEBRAE + 1, int)

    def note(self, frames: Frames) -> None:
        """Each node counts the broadcasts that it missed, and the head's uptime shows its own."""
        nodes = frames["id"].astype(int) - NODE_STATUS.ident
        is_head = frames["id"] == HEAD_STATUS.ident
        is_kept = (is_head | (nodes > 0) & (nodes <= MAX_VERTEBRAE)) & (frames["length"] == 8)
        boards, frames = np.where(is_head, 0, nodes)[is_kept], frames[is_kept]
        order = np.lexsort((frames["t_s"], boards))
        boards, t_s, data = boards[order], frames["t_s"][order], frames["data"][order]
        turns = _HEAD["uptime"].values(data) // HEAD_STATUS.cycle_ms
        counts = np.where(boards, _NODE["bus1_missed"].values(data), turns)
        rises = counts - previous_values(boards, counts, self._counts)
        lost = np.where(boards, rises % 256, rises - 1)
        lost_s = lost * np.where(boards, GAIT.cycle_ms, HEAD_STATUS.cycle_ms) / 1000
        is_swimming = np.where(
            boards,
            _NODE["drive"].values(data) == codes.DRIVE_RUNNING,
            _HEAD["state"].values(data) == codes.STATE_ARMED,
        )
        is_near = np.maximum(t_s - previous_values(boards, t_s, self._t_s), lost_s) < _LONGEST_S
        rows = np.flatnonzero((lost > 0) & is_swimming & is_near)
        for row in rows[np.argsort(t_s[rows])].tolist():
            board, at_s = int(boards[row]), float(t_s[row])
            periods = self._periods[1 if board else 2]
            if not periods or at_s - periods[-1].to_s > _APART_S:
                periods.append(_Period(max(at_s - float(lost_s[row]), 0), at_s, {board: 0}))
            period = periods[-1]
            period.to_s = max(period.to_s, at_s)
            period.lost[board] = period.lost.get(board, 0) + int(lost[row])

    def are_on(self, t_s: float) -> list[bool]:
        return [
            bool(periods) and periods[-1].counts and t_s - periods[-1].to_s <= _APART_S
            for periods in self._periods.values()
        ]

    def problems(self, end_s: float) -> Iterator[Problem]:
        for bus, periods in self._periods.items():
            for period in (period for period in periods if period.counts):
                t_s, source = round(period.from_s, 3), f"bus {bus}"
                loss = Problem("warning", "frames_lost", t_s, source=source, is_numbered=False)
                loss.ended_s = round(period.to_s, 3) if end_s - period.to_s > _APART_S else math.inf
                yield loss


def previous_values(keys: NDArray[Any], values: NDArray[Any], latest: NDArray[Any]) -> NDArray[Any]:
    """For rows sorted by key, each key's previous value. `latest` carries it between batches."""
    edges = np.diff(keys.astype(int), prepend=-1, append=-1) != 0
    before = np.where(edges[:-1], latest[keys], np.roll(values, 1))
    latest[keys[edges[1:]]] = values[edges[1:]]
    return before
