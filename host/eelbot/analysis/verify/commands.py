"""What the simulated head is told during one stretch of a log."""

from collections.abc import Iterator

import numpy as np

from eelbot.logs.trace import Series
from eelbot.protocol.frames import (
    ESTOP,
    HEAD_FINS,
    HEAD_WARNINGS,
    OPERATOR_ACTION,
    OPERATOR_FRAMES,
    OPERATOR_STEERING,
)
from eelbot.protocol.pilot import CYCLE_S, RawFrame, has_valid_crc, untimed, with_crc
from eelfw.core.can import codes

from ..capture import Capture
from .series import Mask, follows, smooth
from .stretches import Stretch

KINDS = {frame.ident: frame for frame in OPERATOR_FRAMES}
_GLIDE_S = 8.0  # the longest that the controls take to come back from a hold
_HOLD_TOLD_S = 0.2  # by when the head's warnings show a hold that was asked for
_PAUSE_CYCLES = 30  # A head takes any counter after 500 ms, and then wants a frame of no action.
_ACTION_CYCLES = 3


class Commands:
    """The operator's frames as they were, so that silences and bad frames count as they did."""

    def __init__(self, capture: Capture) -> None:
        own = capture.frames[np.isin(capture.idents, [ESTOP.ident, *KINDS])]
        self._frames = own[np.argsort(own["t_s"], kind="stable")]
        self._t_s = capture.arrival_s(self._frames["t_s"])
        self._fins = capture.read(HEAD_FINS)
        warnings, steering = capture.read(HEAD_WARNINGS), capture.read(OPERATOR_STEERING)
        self._holds_s = np.concatenate(
            [c["t_s"][c["holds_heading"] + c["holds_depth"] > 0] for c in (warnings, steering)]
        )

    def is_held(self, at_s: Series, stretch: Stretch) -> Mask:
        """Whether a hold may be moving the bends and the fins, by water that is not ours."""
        unseen_s = [stretch.start_s] * stretch.is_armed  # One may have ended just before.
        return follows(at_s, np.append(self._holds_s, unseen_s), _GLIDE_S, _HOLD_TOLD_S)

    def during(
        self, stretch: Stretch, from_s: float, to_s: float
    ) -> Iterator[tuple[float, RawFrame]]:
        """With their times. Made-up ones from `from_s` bring the head to the logged state."""
        rows = slice(*np.searchsorted(self._t_s, [stretch.start_s - CYCLE_S, to_s]))
        t_s, logged = self._t_s[rows], self._frames[rows]
        port_deg, starboard_deg = (
            smooth(self._fins, n, t_s + CYCLE_S) for n in ("port", "starboard")
        )
        is_held = self.is_held(t_s, stretch)
        counters = {
            ident: int(logged["data"][logged["id"] == ident][:1, 2].sum()) for ident in KINDS
        }
        yield from _prelude(stretch, from_s, counters)
        for row, frame in enumerate(logged):
            ident, data = int(frame["id"]), bytes(frame["data"][: frame["length"]])
            kind = KINDS.get(ident)
            if kind and len(data) == kind.length and has_valid_crc(ident, data):
                if kind is OPERATOR_STEERING and is_held[row]:
                    data = _by_hand(data, port_deg[row], starboard_deg[row])
                elif kind is OPERATOR_ACTION and kind.decode(data)["action"] == codes.ACTION_ZERO:
                    continue  # The simulated robot has true zeros, and may not be straight.
            yield t_s[row], (ident, untimed(ident, data))


def _prelude(
    stretch: Stretch, from_s: float, counters: dict[int, int]
) -> Iterator[tuple[float, RawFrame]]:
    """Its counters and its action's number lead up to the log's."""
    cycles, number = int((stretch.start_s - from_s) / CYCLE_S), stretch.action_number
    last = codes.ACTION_ARM if stretch.is_armed else codes.ACTION_DISARM
    turns = [(codes.ACTION_NONE, 0)] * _PAUSE_CYCLES
    turns += [(codes.ACTION_DISARM, number ^ 1)] * _ACTION_CYCLES  # so that the next is new
    turns += [(last, number)] * (cycles - len(turns))
    for cycle, (action, action_number) in enumerate(turns):
        for ident, kind in KINDS.items():
            values = {signal.name: 0 for signal in kind.signals}
            values["counter"] = (counters[ident] + cycle - cycles) % 64
            if kind is OPERATOR_ACTION:
                values |= {"action": action, "number": action_number}
            yield from_s + cycle * CYCLE_S, with_crc(kind, values)


def _by_hand(steering: bytes, port_deg: float, starboard_deg: float) -> bytes:
    """The same frame with no hold, and with the fins where the log had them."""
    fins = {"fin_pitch": (port_deg + starboard_deg) / 2, "fin_roll": (port_deg - starboard_deg) / 2}
    values = dict.fromkeys(("holds_heading", "heading", "holds_depth", "depth"), 0.0)
    for name, angle_deg in fins.items():
        signal = OPERATOR_STEERING.signal(name)
        values[name] = min(max(float(angle_deg), signal.minimum), signal.maximum)
    return with_crc(OPERATOR_STEERING, OPERATOR_STEERING.decode(steering) | values)[1]
