"""Infers problems that the boards could not report, dates each reset, and finds root causes."""

import bisect
import math
from collections.abc import Iterator

import numpy as np

from eelbot.model.robot import Robot
from eelbot.protocol.frames import GAIT, HEAD_STATUS, NODE_DISTRESS
from eelfw.core.timebase import BUS2_DOWN_MS, DISTRESS_MS, SILENCE_MS, WRAP_MS, status_period_ms

from .observations import BUS1, BUS2, OPERATOR, ROBOT, SHORTEST_GAP_S, Observations, Report
from .problems import Problem
from .silences import UNKNOWN_S, Span, gaps_of
from .statuses import RESETS

_NEAR_S = 0.6  # Every board has answered a fault, and said so, within this time.
_BOOT_S = 0.7  # at the most, from a hang or a reset to the board's first status
_SLIP_MS = 100
# Each fault, and the warnings and faults that it explains if they stand at its time or follow soon.
_EXPLAINS = {
    "battery_flat": ("battery_low", "slowed"),
    "overheated": ("slowed",),
    "bus2_lost": ("bus2_down",),
    "depth_unknown": ("depth_stuck",),
    **dict.fromkeys(
        ("counts_lost", "encoder_dead", "encoder_reversed", "wrist_stopped"), ("counts_slipping",)
    ),
}


def unheard_boots_s(reports: list[Report], reported_s: list[float]) -> Iterator[float]:
    """When the head booted without a status showing it: the broadcast's time starts anew."""
    step_ms = GAIT.signal("time").step
    for report in (one for one in reports if one.frame is GAIT and one.before_s > 0):
        time_ms, before_ms = (step_ms * report.raw("time", when) for when in (False, True))
        slip_ms = (time_ms - before_ms - 1000 * (report.t_s - report.before_s)) % WRAP_MS
        is_fresh = time_ms <= 3 * step_ms and _SLIP_MS < slip_ms < WRAP_MS - _SLIP_MS
        if is_fresh and all(abs(report.t_s - t_s) > _NEAR_S for t_s in reported_s):
            yield round(report.t_s - time_ms / 1000, 3)


def unreported(
    seen: Observations,
    reports: list[Report],
    problems: list[Problem],
    boots_s: list[float],
    end_s: float,
) -> Iterator[Problem]:
    """What the head would have reported while bus 2 was dead, as far as bus 1 shows it."""
    distress_s = [one.t_s for one in reports if one.frame is NODE_DISTRESS]
    warnings = [one for one in problems if one.name == "bus2_down"]
    for from_s, to_s in gaps_of(seen, 0, end_s):
        t_s = round(from_s + (BUS2_DOWN_MS + 1.5 * HEAD_STATUS.cycle_ms) / 1000, 3)
        # A node reports on bus 1 only while it hears the broadcast, so the head is still running.
        unlocked_s = from_s + (HEAD_STATUS.cycle_ms + SILENCE_MS) / 1000
        is_down = bisect.bisect(distress_s, unlocked_s) < bisect.bisect_left(distress_s, to_s)
        if not seen.can_send_distress and min(to_s, end_s) > t_s + SHORTEST_GAP_S:  # release 0.1
            is_robot_heard = not _is_silent(seen, ROBOT, t_s, end_s)
            is_down |= is_robot_heard and _is_silent(seen, BUS2, t_s, end_s)
        if is_down and from_s:
            reported = [one for one in warnings if one.t_s < to_s + _NEAR_S and one.end_s > from_s]
            if not reported:
                yield Problem("warning", "bus2_down", t_s, ended_s=round(to_s, 3))
            elif not seen.sees_boards:
                reported[0].t_s = min(reported[0].t_s, t_s)
        for boot_s in (boot_s for boot_s in boots_s if from_s < boot_s < to_s):
            is_reported = any(
                one.name in RESETS
                and not one.node
                and one.reported_s < to_s + _NEAR_S < one.end_s + 1
                for one in problems
            )
            if not is_reported and to_s - boot_s > _NEAR_S and not seen.sees_boards:
                yield Problem("fault", "head_reset", boot_s, ended_s=round(to_s, 3))


def date_resets(
    seen: Observations, robot: Robot, problems: list[Problem], boots_s: list[float], end_s: float
) -> None:
    """Date each reset to when the board's reports stopped, not to when they came back."""
    size = {"nodes": robot.nodes, "vertebrae_per_node": robot.vertebrae_per_node}
    bus2_down = [(one.t_s, one.end_s) for one in problems if one.name == "bus2_down"]
    for off in (one for one in problems if one.name == "bus2_off" and one.node):
        # A node that has lost bus 2 is dated back too: it says so on bus 1 only after a while.
        gap = _gap_at(seen, off.node, off.reported_s - SHORTEST_GAP_S / 2, end_s)
        if gap and gap[0] and off.reported_s - gap[0] < _BOOT_S:
            off.t_s = round(gap[0] + status_period_ms(size) / 1000, 3)
    for reset in (one for one in problems if one.name in RESETS):
        if reset.node:
            back_s, period_ms, senders = reset.reported_s, status_period_ms(size), [reset.node]
        else:
            earlier_boots_s = (t_s for t_s in boots_s if t_s <= reset.reported_s)
            back_s = max(earlier_boots_s, default=reset.reported_s)
            period_ms, senders = GAIT.cycle_ms, [0, BUS1]
        gaps = [_gap_at(seen, sender, back_s - SHORTEST_GAP_S / 2, end_s) for sender in senders]
        silent_s = max((gap[0] for gap in gaps if gap), default=None)
        if silent_s == 0 or (reset.reported_s < _NEAR_S and silent_s is None):
            continue  # It happened before the log began.
        if silent_s is not None and (
            back_s - silent_s < _BOOT_S
            or _is_alone(seen, robot.nodes, silent_s, status_period_ms(size) / 1000, end_s)
        ):
            if reset.node and any(a_s - SHORTEST_GAP_S < silent_s < b_s for a_s, b_s in bus2_down):
                period_ms = DISTRESS_MS
            reset.t_s = round(silent_s + period_ms / 1000, 3)
        else:
            reset.t_s = round(max(back_s - SHORTEST_GAP_S, 0), 3)


def mark_unheard_onsets(seen: Observations, first_reported: list[Problem], end_s: float) -> None:
    """Mark the problems that began at an unknown time, before the log or during a gap."""
    for one in first_reported:
        gaps = gaps_of(seen, one.node, end_s)
        back_s = (to_s for from_s, to_s in gaps if to_s - from_s > UNKNOWN_S or not from_s)
        is_first = any(abs(one.reported_s - t_s) < _NEAR_S for t_s in (0, *back_s))
        one.began_unheard = is_first and one.t_s == one.reported_s and not seen.sees_boards


def group(problems: list[Problem]) -> None:
    """Give each consequence its root cause. No root is left later than a fault that it caused."""
    roots = [one for one in problems if one.level == "fault" or one.name.startswith("bus")]
    roots.sort(key=lambda one: (one.name not in RESETS, one.level != "fault", one.t_s))
    starts_s, ends_s = np.array([(root.t_s, root.end_s) for root in roots]).reshape(-1, 2).T
    for one in problems:
        rows = np.flatnonzero((one.t_s <= ends_s + _NEAR_S) & (one.end_s >= starts_s - _NEAR_S))
        near = (roots[row] for row in rows if roots[row] is not one)
        one.root = next((root for root in near if _explains(root, one)), None)
    for one in problems:
        chain = [one]
        while chain[-1].root and chain[-1].root not in chain:
            chain.append(chain[-1].root)
        if root := chain[-1] if chain[1:] else None:
            one.root, root.root = root, None
            if one.level == "fault":
                root.level = "fault"
                root.t_s = min(root.t_s, one.t_s)
                root.ended_s = max(root.ended_s, one.ended_s)
            if one.name == "bus1_lost" and not root.node:  # and not of the first node to say so
                one.node, one.source = root.node, root.source
    # A controller's state adds nothing to the fault of the same name.
    problems[:] = [one for one in problems if not (one.root and one.root.name == one.name)]


def _explains(root: Problem, one: Problem) -> bool:
    is_same_board = one.node == root.node
    is_near = root.t_s - _NEAR_S / 2 <= one.t_s <= root.reported_s + _NEAR_S
    if one.level == "gap":
        return _silences(root, one)
    if one.name == "frames_lost":
        return root.name[:4] == one.source.replace(" ", "") and one.t_s < root.t_s + _NEAR_S
    if root.name in RESETS:
        effects = ("node_stopped", *(("node_silent",) if root.node else ("bus1_lost", "bus2_down")))
        return is_near and one.name in effects and (is_same_board or not root.node)
    if root.name == "bus1_off" and root.is_numbered:
        is_effect = one.name in ("bus1_lost", "node_stopped") and (is_same_board or not root.node)
        return is_near and (is_effect or (one.name == "bus1_off" and is_same_board))
    if root.name == "bus2_off":
        return is_same_board and one.name == ("node_silent" if root.node else "bus2_down")
    if one.name == "node_stopped" and root.level == "fault":
        return is_near and (is_same_board or root.name == "bus1_lost")
    if (root.name, one.name) == ("hull_pressure", "too_deep"):  # A shrunken robot sinks.
        return root.t_s < one.t_s < root.sensed_until_s
    return one.name in _EXPLAINS.get(root.name, ()) and one.t_s < root.t_s + _NEAR_S


def _silences(root: Problem, gap: Problem) -> bool:
    """Whether that problem explains why the gap's sender fell silent."""
    if root.name in RESETS:
        senders: tuple[int, ...] = (root.node,) if root.node else (0, BUS1, ROBOT)
        return gap.node in senders and abs(gap.t_s - root.t_s) < _NEAR_S
    senders = {
        "node_silent": (root.node,),
        "bus2_off": (root.node,),
        "bus2_down": (0, BUS2),
        "bus2_lost": (0, BUS2),
        "bus1_lost": (BUS1,),
        "bus1_off": (BUS1,) * (not root.node),
        "operator_lost": (OPERATOR,),
    }.get(root.name, ())
    return gap.node in senders and gap.t_s - _NEAR_S < root.t_s < gap.end_s + _NEAR_S


def _is_alone(seen: Observations, nodes: int, from_s: float, period_s: float, end_s: float) -> bool:
    """Whether another board was heard during a gap, so that the recorder is not to blame."""
    heard = (node for node in range(nodes + 1) if seen.heard_s[node] > -math.inf)
    gaps = (_gap_at(seen, node, from_s + _BOOT_S / 2, end_s) for node in heard)
    return any(not gap or gap[0] > from_s + period_s for gap in gaps)


def _gap_at(seen: Observations, sender: int, t_s: float, end_s: float) -> Span | None:
    return next((gap for gap in gaps_of(seen, sender, end_s) if gap[0] < t_s < gap[1]), None)


def _is_silent(seen: Observations, sender: int, t_s: float, end_s: float) -> bool:
    return seen.heard_s[sender] == -math.inf or bool(_gap_at(seen, sender, t_s, end_s))
