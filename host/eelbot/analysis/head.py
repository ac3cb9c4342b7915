"""The head's sensors, on the grid."""

import numpy as np

from eelbot.logs.trace import Series
from eelbot.model.robot import Robot
from eelbot.protocol.frames import HEAD_ATTITUDE, HEAD_BATTERY, HEAD_FINS, HEAD_WARNINGS, HEAD_WATER

from .capture import Capture
from .series import interpolated, mean, nearest


class Head:
    """A reading is a gap while the head itself warns that it is frozen, or has no zero for it."""

    def __init__(self, capture: Capture, robot: Robot) -> None:
        grid_s, warnings = capture.grid_s, capture.read(HEAD_WARNINGS)

        def unless(warning: str, values: Series) -> Series:
            is_on = nearest(grid_s, warnings["t_s"], warnings[warning]) == 1
            return np.where(is_on, np.nan, values)

        told = capture.read(HEAD_ATTITUDE)
        angles_deg = np.column_stack([told["roll"], told["pitch"], told["heading"]])
        angles_deg = interpolated(grid_s, told["t_s"], np.unwrap(angles_deg, period=360, axis=0))
        roll_deg, pitch_deg, heading_deg = angles_deg.T
        self.attitude_deg = np.column_stack(
            [(roll_deg + 180) % 360 - 180, pitch_deg, unless("heading_stuck", heading_deg % 360)]
        )

        told = capture.read(HEAD_WATER)
        self.speed_m_s = interpolated(grid_s, told["t_s"], told["speed"])
        if not (robot.sensors.speed_m_per_pulse or told["speed"].any()):  # no paddle wheel
            self.speed_m_s[:] = np.nan
        self.depth_m = unless("depth_stuck", interpolated(grid_s, told["t_s"], told["depth"]))

        told = capture.read(HEAD_FINS)
        has_zero = told["homed"].astype(int)[:, None] & [1, 2] > 0
        fins_deg = np.where(has_zero, np.column_stack([told["port"], told["starboard"]]), np.nan)
        self.fins_deg = interpolated(grid_s, told["t_s"], fins_deg)

        told = capture.read(HEAD_BATTERY)
        self.battery_v = interpolated(grid_s, told["t_s"], told["voltage"])
        self.battery_w = interpolated(grid_s, told["t_s"], told["voltage"] * told["current"])
        self.mean_battery_w = mean(told["voltage"] * told["current"])
