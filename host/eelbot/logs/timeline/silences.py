"""Finds the gaps in which no frames came from the robot, a bus, a board or the operator."""

import bisect
import itertools
import math
from collections.abc import Iterator

from eelbot.model.robot.names import board_name

from .observations import BUS1, BUS2, OPERATOR, ROBOT, SHORTEST_GAP_S, Observations
from .problems import Problem

Span = tuple[float, float]

_NAMES = {BUS1: "bus 1", BUS2: "bus 2", ROBOT: "robot", OPERATOR: "operator"}
_GAP_S = 0.3
_BOARD_GAP_S = 0.45  # Its slowest status may miss one turn.
UNKNOWN_S = 1.0  # A head that is silent for so long has left its state unknown.


def gaps_of(seen: Observations, sender: int, end_s: float) -> list[Span]:
    """A sender's gaps, in order. An open one lasts for ever. One never heard has no gaps."""
    last_s = float(seen.heard_s[sender])
    is_open = SHORTEST_GAP_S < end_s - last_s < math.inf
    return [*seen.gaps.get(sender, ()), *[(max(last_s, 0), math.inf)] * is_open]


def timeline_version(seen: Observations, t_s: float) -> object:
    """A value that changes whenever the timeline would, by new frames or by time passing."""
    limits_s = _GAP_S, _BOARD_GAP_S, UNKNOWN_S
    passed = [bisect.bisect_left(limits_s, t_s - last_s) for last_s in seen.heard_s.tolist()]
    return seen.count, passed, seen.losses.are_on(t_s)


def silences(
    seen: Observations, nodes: int, end_s: float, bus2_down: list[Span]
) -> Iterator[Problem]:
    """Blame each gap on the widest source: a board is not listed when its bus was silent."""

    def lasting(sender: int) -> list[Span]:
        least_s = _GAP_S if sender in _NAMES else _BOARD_GAP_S
        gaps = gaps_of(seen, sender, end_s)
        return [(a_s, b_s) for a_s, b_s in gaps if min(b_s, end_s) - a_s > least_s]

    robot, bus2 = lasting(ROBOT), lasting(BUS2)
    # Over the link, the head's own frames still come when bus 2 is down.
    wider = {ROBOT: [], **dict.fromkeys((BUS1, BUS2, OPERATOR), robot)}
    for sender in (ROBOT, BUS1, BUS2, OPERATOR, *range(nodes + 1)):
        own = _unexplained(lasting(sender), wider.get(sender, bus2), end_s)
        if sender not in wider and sender:
            own = _unexplained(own, bus2_down, end_s)
        for from_s, to_s in own:
            source = _NAMES.get(sender) or board_name(sender)
            gap = Problem("gap", "not_heard", round(from_s, 3), sender, source, is_numbered=False)
            gap.ended_s = round(to_s, 3)
            yield gap


def _unexplained(own: list[Span], wider: list[Span], end_s: float) -> list[Span]:
    """The gaps in `own` of which a sizeable part lies outside all those in `wider`."""
    starts_s = [from_s for from_s, _ in wider]
    so_far_s = [0.0, *itertools.accumulate(min(to_s, end_s) - from_s for from_s, to_s in wider)]

    def outside_s(t_s: float) -> float:
        t_s = min(t_s, end_s)
        row = bisect.bisect(starts_s, t_s)
        return t_s - so_far_s[row] + (max(min(wider[row - 1][1], end_s) - t_s, 0) if row else 0)

    return [span for span in own if outside_s(span[1]) - outside_s(span[0]) > _GAP_S]
