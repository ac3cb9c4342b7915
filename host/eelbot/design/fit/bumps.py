"""Finds where something that is not simulated, such as a wall, has pushed the robot.

A knock shows in the accelerometer, and a brief push in a sudden error of the model. Both are left
out. A long, soft push bends the whole fit, so it is looked for afterwards, and refused.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import median_filter

from eelbot.analysis.series import Mask, follows
from eelbot.common.errors import InputError
from eelbot.logs.trace import Series
from eelbot.protocol.frames import HEAD_ACCELERATION
from eelbot.sim.world.guided_body import ROW_S

from .channels import Channel, Channels
from .dive import LEAST_S, Dive

_LEAST_KNOCK_M_S2 = 3.0
_KNOCK = 20  # times the jolt that one sample in fifty exceeds, so that a rattle is none
_BUMP = 8  # times the median error, and at least:
_LEAST = {"yaw_rate_deg_s": 2.0, "pitch_deg": 1.5}
_LEAD_S, _RECOVERY_S = 1.0, 8.0  # before and after a bump, in which nothing counts
_MOST_SHARE = 0.7  # of a dive. With any more, it is the model that is wrong.
_STEADY_S = 2.0  # the standard deviation of a window that averages the strokes away
_STEADY_SHARE = 0.25  # of the time. The search gives little weight to a shorter push.
# By channel: the most that a fit may steadily miss it by, and the words for that.
_MOST_STEADY = {
    "yaw_rate_deg_s": (1.2, "turning by {:.1f} deg/s"),
    "sinking_m_s": (0.01, "sinking by {:.3f} m/s"),
}
_HELD_BACK = "did a wall, the floor or a tether hold the robot back"


def knocks_in(dive: Dive) -> Series:
    """Their rows. Only jolts along the head count, since backlash shakes it mostly sideways."""
    logged = dive.samples(HEAD_ACCELERATION)
    if not len(logged["row"]):
        return logged["row"]
    jolts_m_s2 = abs(logged["x"] - median_filter(logged["x"], 5))
    least_m_s2 = max(_KNOCK * float(np.quantile(jolts_m_s2, 0.98)), _LEAST_KNOCK_M_S2)
    return logged["row"][jolts_m_s2 > least_m_s2]


def bumps_in(channels: Channels, knocks: Series) -> Series:
    """The rows of those knocks, and of sudden errors."""
    found = [knocks]
    for name, least in _LEAST.items():
        rows, logged, simulated, _ = channels[name]
        misses = abs(simulated - logged)
        usual = np.median(misses[~is_bumped(rows, knocks)])
        found.append(rows[misses > max(_BUMP * usual, least)])
    bumps = np.concatenate(found)
    return bumps if is_bumped(rows, bumps).mean() < _MOST_SHARE else knocks


def is_bumped(rows: Series, bumps: Series) -> Mask:
    return follows(rows, bumps, _RECOVERY_S / ROW_S, _LEAD_S / ROW_S)


def without_bumps(channels: Channels, bumps: Series) -> Channels:
    """A channel that has nothing else is dropped."""
    found = {}
    for name, (rows, logged, simulated, groups) in channels.items():
        if (is_calm := ~is_bumped(rows, bumps)).any():
            kept = None if groups is None else groups[is_calm]
            found[name] = Channel(rows[is_calm], logged[is_calm], simulated[is_calm], kept)
    return found


def bumped_s(dive: Dive, bumps: Series) -> float:
    return ROW_S * float(is_bumped(dive.used_rows, bumps).sum())


def refuse_if_much_knocked(names: Sequence[str], dive: Dive, knocks: Series) -> None:
    left_s = max(dive.used_s - bumped_s(dive, knocks), 0)
    if left_s < (least_s := min(LEAST_S, dive.used_s / 2)):
        raise InputError(
            f"{', '.join(names)}: the robot is knocked so often that only {left_s:.0f} s of free "
            f"swimming are left, and a fit needs {least_s:.0f} s; {_HELD_BACK}?"
        )


def refuse_if_pushed(names: Sequence[str], calm: Channels) -> None:
    """`calm` is of the fitted robot, and without the bumps."""
    for name, (most, words) in _MOST_STEADY.items():
        if name in calm and (miss := _steady_miss(calm[name])) > most:
            raise held_back(names, words.format(miss))


def held_back(names: Sequence[str], missed: str) -> InputError:
    return InputError(
        f"{', '.join(names)}: at its best, the model misses the logged {missed}; {_HELD_BACK}, "
        "or is this another robot?"
    )


def _steady_miss(channel: Channel) -> float:
    t_s = ROW_S * channel.rows
    windows = np.exp(-0.5 * ((t_s[:, None] - t_s) / _STEADY_S) ** 2)
    misses = windows @ (channel.simulated - channel.logged) / windows.sum(axis=1)
    return float(np.quantile(abs(misses), 1 - _STEADY_SHARE))
