"""Work out which action the pilot should take next, and how far homing has come."""

import numpy as np

from eelbot.logs.timeline.observations import CONDITIONS
from eelbot.protocol.choices import FAULT, MOVING, RESULT
from eelbot.protocol.frames import HEAD_STATUS, ORDERS

from ..messages import LONGEST_PLOT_S
from .snapshot import Signals, Snapshot, is_fresh

_BARS_TO_ARMING = (*CONDITIONS, "bus2_down")
# Two legs each for yaw and pitch roughly; then rounds of three legs for each of three axes.
_ROUGH_LEGS, _ROUND_LEGS = 4, 9


def next_action(now: Snapshot, flags: Signals) -> str | None:
    """An action that the head will accept. None if the robot is moving, or cannot swim at all."""
    head, nodes, state = now.head, now.nodes, now.state
    if state in (None, *MOVING):
        return None
    # No flag tells that a frozen depth sensor bars the arm, but the fault or the refusal does.
    is_depth_unknown = flags.get("depth_stuck") and (
        FAULT.name_of(head["fault"]) == "depth_unknown"
        or RESULT.name_of(head["action_result"]) == "fault_present"
    )
    is_barred = (
        is_depth_unknown
        or any(flags.get(name) for name in _BARS_TO_ARMING)
        or any(not is_fresh(one, head) or one["wet"] for one in nodes)
    )
    if state == "estop" or not is_barred:
        return {"unhomed": "home", "idle": "arm"}.get(str(state), "clear")
    return "arm_degraded" if any(one and one["homed"] & one["sound"] for one in nodes) else None


def homing_progress(now: Snapshot) -> dict[str, int] | None:
    """Which leg of homing is under way, of how many. None unless its start is in the history."""
    if now.state != "homing":
        return None
    times_s, states = now.recent(HEAD_STATUS, ["state"], LONGEST_PLOT_S)
    if not len(before := np.flatnonzero(states[:, 0] != now.head["state"])):
        return None
    _, legs = now.history.between(ORDERS, 0, ["leg"], times_s[before[-1] + 1], now.t_s)
    # Orders from before the first leg may have come in the same batch.
    since_first = legs[np.logical_or.accumulate(legs == 1)]
    leg = 1 + int((np.diff(since_first) % 4).sum())
    rounds = max(-((_ROUGH_LEGS - leg) // _ROUND_LEGS), 1)
    return {"leg": leg, "legs": _ROUGH_LEGS + rounds * _ROUND_LEGS}
