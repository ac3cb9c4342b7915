"""Zeroes the depth sensor, from what it reads at the surface."""

import statistics

from eelbot.common.errors import EelError
from eelbot.model.robot import Robot
from eelbot.protocol.frames import HEAD_WATER

from ..requests import Connection
from .client import SettingsClient
from .names import Setting, select, settings_of

DEPTH_ZERO = "sensors.depth_zero_m"
_LISTEN_S = 1.0
_FEWEST_READINGS = 10
_MOST_SPREAD_M = 0.05  # standard deviation


def surface_reading(
    connection: Connection, client: SettingsClient, robot: Robot
) -> dict[Setting, int]:
    """The change that makes the present depth zero, averaged over a second."""
    (setting,) = select(settings_of(robot), DEPTH_ZERO)
    zero_m = client.read([setting])[DEPTH_ZERO]
    readings_m = [
        HEAD_WATER.decode(data)["depth"] + zero_m
        for ident, data in connection.exchange([], _LISTEN_S)
        if (ident, len(data)) == (HEAD_WATER.ident, HEAD_WATER.length)
    ]
    if len(readings_m) < _FEWEST_READINGS:
        raise EelError("depth not zeroed: too few readings came; check the link")
    mean_m, spread_m = statistics.fmean(readings_m), statistics.pstdev(readings_m)
    if len(set(readings_m)) == 1:
        raise EelError("depth not zeroed: the reading is frozen; check the sensor")
    if not setting.lowest <= mean_m * setting.scale <= setting.highest:
        cause = f"the sensor reads {mean_m:.2f} m, which no weather or altitude explains"
        raise EelError(f"depth not zeroed: {cause}; bring the head to the surface")
    if spread_m > _MOST_SPREAD_M:
        raise EelError(f"depth not zeroed: it varies by {spread_m:.2f} m; hold the head still")
    return {setting: round(mean_m * setting.scale)}
