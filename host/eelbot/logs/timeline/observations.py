"""Reduce a stream of frames to what a timeline needs: each change of a status, and each gap."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from eelbot.protocol import frames as protocol
from eelbot.protocol.choices import WARNINGS
from eelbot.protocol.schema import Frame

from .. import FRAME_DTYPE, Frames
from ..arrays import MAX_STANDARD_ID
from ..buses import bus_of
from ..signals import fields_of
from ..trace import Event
from .batches import earlier
from .losses import Losses

CONDITIONS = ("leak", "battery_flat", "hull_pressure", "too_deep")  # sensed, latched or not
# Who can fall silent. A board is its number, and the head is 0.
_BOARDS = 1 << protocol.HEAD_STATUS.signal("fault_node").bits
BUS1, BUS2, ROBOT, OPERATOR = range(_BOARDS, _BOARDS + 4)
SHORTEST_GAP_S = 0.2  # more than any status's period, and less than a board takes to boot

_FAULT, _BUSES = ("fault", "fault_motor"), ("bus1_state", "bus2_state")
_FLAGS = (*CONDITIONS, *(warning.name for warning in WARNINGS))
_WATCHED = (
    (protocol.ESTOP, ()),
    (protocol.GAIT, ("mode",)),
    (protocol.OPERATOR_ACTION, ("action", "number", "vertebra")),
    (protocol.HEAD_STATUS, (*_FAULT, "fault_node", "state", "action_number")),
    (protocol.HEAD_WARNINGS, _FLAGS),
    (protocol.HEAD_MORE_WARNINGS, _FLAGS),
    (protocol.HEAD_BUSES, _BUSES),
    (protocol.NODE_STATUS, (*_FAULT, *_BUSES, "wet", "sound")),
    (protocol.NODE_DISTRESS, (*_FAULT, *_BUSES, "wet", "sound")),
)
_STICKS = (protocol.GAIT, *protocol.STICK_FRAMES)
_NOT_STICKS = ("crc", "counter", "time", "phase", "mode")

_IDENTS = MAX_STANDARD_ID + 1
_NOBODY = -1
_FRAMES: dict[int, Frame] = {}
_LENGTHS = np.full(_IDENTS, 255)
_MASKS, _STICK_MASKS = np.zeros((2, _IDENTS), np.uint64)
_IS_WATCHED = np.zeros(_IDENTS, bool)
_SENDERS = np.full((_IDENTS, 3), _NOBODY)  # the board, its bus, and the robot or the operator


def _idents(frame: Frame) -> list[int]:
    return [frame.ident + number for number in protocol.numbers_of(frame)]


def _mask(frame: Frame, names: tuple[str, ...]) -> int:
    return sum(field.mask for name, field in fields_of(frame).items() if name in names)


for _frame in protocol.FRAMES:
    _LENGTHS[_idents(_frame)] = _frame.length
    if _frame.sender != "Operator":
        _SENDERS[_idents(_frame), 1:] = BUS1 if bus_of(_idents(_frame)[0]) == 1 else BUS2, ROBOT
for _frame in (protocol.HEAD_STATUS, protocol.NODE_STATUS, protocol.NODE_DISTRESS):
    _SENDERS[_idents(_frame), 0] = protocol.numbers_of(_frame)
_SENDERS[_idents(protocol.NODE_DISTRESS), 1] = _NOBODY  # Bus 1 is there for the broadcast.
_SENDERS[[frame.ident for frame in protocol.OPERATOR_FRAMES], 2] = OPERATOR
for _frame, _names in _WATCHED:
    _FRAMES |= dict.fromkeys(_idents(_frame), _frame)
    _MASKS[_idents(_frame)], _IS_WATCHED[_idents(_frame)] = _mask(_frame, _names), True
for _frame in _STICKS:
    _STICK_MASKS[_frame.ident] = _mask(
        _frame, tuple(one.name for one in _frame.signals if one.name not in _NOT_STICKS)
    )


class Report(NamedTuple):
    """A frame that differs from the last of its identifier, or that follows a gap."""

    t_s: float
    frame: Frame
    node: int
    word: int
    before_s: float  # of that last one; minus infinity if there was none
    before_word: int

    def raw(self, name: str, is_before: bool = False) -> int:
        field = fields_of(self.frame)[name]
        return ((self.before_word if is_before else self.word) & field.mask) >> field.start


class Observations:
    """Times are on the run's clock. One thread adds, and any may read."""

    def __init__(self, keeps_sticks: bool = True) -> None:
        self.reports: list[Report] = []
        self.sticks: list[Frames] = []  # each move of the operator's, and of the broadcast
        self.gaps: defaultdict[int, list[tuple[float, float]]] = defaultdict(list)  # by sender
        self.heard_s = np.full(OPERATOR + 1, -math.inf)  # when each sender last was
        self.frame_s = np.full(_IDENTS, -math.inf)  # likewise each watched identifier
        self.losses = Losses()
        self.events: list[Event] = []  # the host's own, and the pilot's notes
        self.unanswered: list[tuple[float, str]] = []  # actions that the host gave up on
        self.has_distress = False  # The firmware reports on bus 1 while bus 2 is down.
        self.sees_boards = False  # The statuses come from inside a simulation, heard or not.
        self._is_kept = _IS_WATCHED | (_STICK_MASKS > 0) & keeps_sticks
        self._keeps_sticks = keeps_sticks
        self._words = np.zeros(_IDENTS, np.uint64)

    @property
    def count(self) -> int:
        """It rises with all that is added, but for the sticks."""
        gaps = sum(map(len, list(self.gaps.values())))
        return len(self.reports) + gaps + len(self.events) + len(self.unanswered)

    def hear(self, frames: Frames) -> None:
        self.note_senders(frames)
        self.note_changes(frames)

    def note_senders(self, frames: Frames) -> None:
        self.losses.note(frames)
        is_whole = frames["length"] >= _LENGTHS[frames["id"]]
        idents, t_s = frames["id"][is_whole], frames["t_s"][is_whole]
        self.has_distress |= bool((idents == protocol.HEAD_ROBOT.ident).any())  # as new as that
        senders = _SENDERS[idents].ravel()
        senders, t_s = senders[senders != _NOBODY], np.repeat(t_s, 3)[senders != _NOBODY]
        order = np.lexsort((t_s, senders))
        senders, t_s = senders[order], t_s[order]
        t_s = np.maximum(t_s, self.heard_s[senders])
        before_s = earlier(senders, t_s, self.heard_s)
        for row in np.flatnonzero(t_s - before_s.clip(0) > SHORTEST_GAP_S):
            self.gaps[int(senders[row])].append((float(max(before_s[row], 0)), float(t_s[row])))

    def note_changes(self, frames: Frames) -> None:
        idents = frames["id"]
        frames = frames[self._is_kept[idents] & (frames["length"] >= _LENGTHS[idents])]
        frames = frames[np.lexsort((frames["t_s"], frames["id"]))]
        idents, t_s = frames["id"], frames["t_s"]
        words = np.ascontiguousarray(frames["data"]).view("<u8")[:, 0]
        before_s, before = earlier(idents, t_s, self.frame_s), earlier(idents, words, self._words)
        is_news = ((words ^ before) & _MASKS[idents] > 0) | (t_s - before_s > SHORTEST_GAP_S)
        rows = np.flatnonzero(is_news & _IS_WATCHED[idents])
        found = (part[rows].tolist() for part in (idents, t_s.round(3), words, before_s, before))
        self.reports += [
            Report(max(at_s, 0.0), _FRAMES[ident], ident - _FRAMES[ident].ident, *rest)
            for ident, at_s, *rest in zip(*found, strict=True)
        ]
        has_moved = ((words ^ before) & _STICK_MASKS[idents] > 0) | np.isinf(before_s)
        if self._keeps_sticks and has_moved.any():
            self.sticks.append(frames[has_moved])

    def stick_frames(self) -> Frames:
        return np.concatenate([np.empty(0, FRAME_DTYPE), *self.sticks])
