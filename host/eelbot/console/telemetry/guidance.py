"""What the pilot should do next, and how far homing has come."""

from typing import Any

import numpy as np

from eelbot.live.status import STALE_S
from eelbot.logs.history import FrameHistory
from eelbot.protocol.choices import FAULT, RESULT, STATE
from eelbot.protocol.frames import HEAD_STATUS, HEAD_WARNINGS, ORDERS

from ..messages import LONGEST_PLOT_S

_BARS_TO_ARMING = ("leak", "battery_flat", "hull_pressure", "too_deep", "bus2_down")
# Two legs each for yaw and pitch roughly; then rounds of three legs for each of three axes.
_ROUGH_LEGS, _ROUND_LEGS = 4, 9


def next_action(history: FrameHistory, t_s: float, nodes: list[dict[str, Any]]) -> str | None:
    """One that the head will take. None if the robot is under way, or cannot swim at all."""
    head, flags = history.latest(HEAD_STATUS, 0, t_s), history.latest(HEAD_WARNINGS, 0, t_s)
    if not head or (state := STATE.name_of(head["state"])) in ("armed", "homing"):
        return None
    # No flag tells that a frozen depth sensor bars the arm, but the fault or the refusal does.
    is_depth_unknown = flags.get("depth_stuck") and (
        FAULT.name_of(head["fault"]) == "depth_unknown"
        or RESULT.name_of(head["action_result"]) == "fault_present"
    )
    is_barred = (
        is_depth_unknown
        or any(flags.get(name) for name in _BARS_TO_ARMING)
        or any(not one or one["wet"] or one["age_s"] > head["age_s"] + STALE_S for one in nodes)
    )
    if state == "estop" or not is_barred:
        return {"unhomed": "home", "idle": "arm"}.get(state, "clear")
    return "arm_degraded" if any(one and one["homed"] & one["sound"] for one in nodes) else None


def homing_progress(history: FrameHistory, t_s: float) -> dict[str, int] | None:
    """The leg that is under way, of how many. None unless its start is on the history."""
    homing = STATE.names.index("homing")
    if history.latest(HEAD_STATUS, 0, t_s).get("state") != homing:
        return None
    times_s, states = history.between(HEAD_STATUS, 0, ["state"], t_s - LONGEST_PLOT_S, t_s)
    if not len(before := np.flatnonzero(states[:, 0] != homing)):
        return None
    _, legs = history.between(ORDERS, 0, ["leg"], times_s[before[-1] + 1], t_s)
    # Orders from before the first leg may have come in the same batch.
    since_first = legs[np.logical_or.accumulate(legs == 1)]
    leg = 1 + int((np.diff(since_first) % 4).sum())
    rounds = max(-((_ROUGH_LEGS - leg) // _ROUND_LEGS), 1)
    return {"leg": leg, "legs": _ROUGH_LEGS + rounds * _ROUND_LEGS}
