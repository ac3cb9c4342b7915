"""All the wrists together, taken one at a time so that a long log needs little memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from eelbot.logs.trace import Series
from eelbot.model.robot import Robot

from .capture import Capture
from .dead_reckoning import reckon
from .head import Head
from .power import fins_drawn_w
from .series import interpolated, mean
from .wrist import Wrist


class Body:
    """The angles are at every `stride`th time of the grid, and the other series at all of them.

    A total of power is unknown while any wrist's is. Its mean is the sum of each wrist's own.
    """

    def __init__(self, capture: Capture, robot: Robot, head: Head, stride: int) -> None:
        grid_s = capture.grid_s
        shape = len(grid_s[::stride]), robot.vertebrae, 3
        self.cranks_deg, self.joints_deg, self.errors_deg = np.empty((3, *shape))
        self.motors: list[dict[str, Any]] = []
        self.unheard: list[int] = []  # vertebrae, and likewise the next two
        self.unhomed: list[int] = []
        self.impossible: list[int] = []
        self.electrical_w, self.mechanical_w = np.zeros((2, len(grid_s)))
        self.mean_electrical_w = self.mean_mechanical_w = self.steady_electrical_w = 0.0
        self._steady_s = capture.end_s - (capture.end_s - capture.start_s) / 4

        t_s, fins_w = fins_drawn_w(capture, robot)
        self.electrical_w += np.nan_to_num(interpolated(grid_s, t_s, fins_w))
        self.mean_electrical_w += np.nan_to_num(mean(fins_w))
        self.steady_electrical_w += np.nan_to_num(mean(fins_w[t_s >= self._steady_s]))
        joints_deg = self._add_wrists(capture, robot, stride)
        self.track = reckon(robot, head.attitude_deg, head.speed_m_s, joints_deg)

    def _add_wrists(self, capture: Capture, robot: Robot, stride: int) -> Iterator[Series]:
        """Yields each one's joint angles, on the whole grid."""
        for v in range(robot.vertebrae):
            wrist = Wrist(capture, robot, v + 1)
            self.cranks_deg[:, v] = wrist.cranks_deg[::stride]
            self.joints_deg[:, v] = wrist.joints_deg[::stride]
            self.errors_deg[:, v] = wrist.errors_deg[::stride]
            self.motors += wrist.motors
            self.unheard += [v + 1] * (not wrist.is_heard)
            self.unhomed += [v + 1] * wrist.is_ever_unhomed
            self.impossible += [v + 1] * wrist.is_ever_impossible

            electrical_w, mechanical_w = wrist.sampled_w.T
            self.mean_electrical_w += mean(electrical_w)
            self.mean_mechanical_w += mean(mechanical_w)
            self.steady_electrical_w += mean(electrical_w[wrist.power_t_s >= self._steady_s])
            self.electrical_w += wrist.power_w[:, 0]
            self.mechanical_w += wrist.power_w[:, 1]
            yield wrist.rough_joints_deg
