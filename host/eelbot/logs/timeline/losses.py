"""Spells in which a bus loses frames, although too briefly to stop the robot."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eelbot.protocol.frames import GAIT, HEAD_STATUS, MAX_VERTEBRAE, NODE_STATUS
from eelfw.core.can import codes

from .. import Frames
from ..signals import fields_of
from .batches import earlier
from .problems import Problem

_APART_S = 0.6  # between two spells
_LEAST_FRAMES = 3  # that one board must lose in a spell
_LONGEST_S = 0.2  # between two statuses; a longer gap is a silence
_HEAD = fields_of(HEAD_STATUS)
_NODE = fields_of(NODE_STATUS)


@dataclass
class _Spell:
    from_s: float
    to_s: float
    lost: dict[int, int]  # by the board that tells

    @property
    def counts(self) -> bool:
        return max(self.lost.values()) >= _LEAST_FRAMES


class Losses:
    """Only while the robot swims, since at rest a board may pause to write its flash."""

    def __init__(self) -> None:
        self._spells: dict[int, list[_Spell]] = {1: [], 2: []}  # by bus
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
        rises = counts - earlier(boards, counts, self._counts)
        lost = np.where(boards, rises % 256, rises - 1)
        lost_s = lost * np.where(boards, GAIT.cycle_ms, HEAD_STATUS.cycle_ms) / 1000
        is_swimming = np.where(
            boards,
            _NODE["drive"].values(data) == codes.DRIVE_RUNNING,
            _HEAD["state"].values(data) == codes.STATE_ARMED,
        )
        is_near = np.maximum(t_s - earlier(boards, t_s, self._t_s), lost_s) < _LONGEST_S
        rows = np.flatnonzero((lost > 0) & is_swimming & is_near)
        for row in rows[np.argsort(t_s[rows])].tolist():
            board, at_s = int(boards[row]), float(t_s[row])
            spells = self._spells[1 if board else 2]
            if not spells or at_s - spells[-1].to_s > _APART_S:
                spells.append(_Spell(max(at_s - float(lost_s[row]), 0), at_s, {board: 0}))
            spell = spells[-1]
            spell.to_s = max(spell.to_s, at_s)
            spell.lost[board] = spell.lost.get(board, 0) + int(lost[row])

    def are_on(self, t_s: float) -> list[bool]:
        return [
            bool(spells) and spells[-1].counts and t_s - spells[-1].to_s <= _APART_S
            for spells in self._spells.values()
        ]

    def problems(self, end_s: float) -> Iterator[Problem]:
        for bus, spells in self._spells.items():
            for spell in (spell for spell in spells if spell.counts):
                t_s, source = round(spell.from_s, 3), f"bus {bus}"
                loss = Problem("warning", "frames_lost", t_s, source=source, is_numbered=False)
                loss.ended_s = round(spell.to_s, 3) if end_s - spell.to_s > _APART_S else math.inf
                yield loss
