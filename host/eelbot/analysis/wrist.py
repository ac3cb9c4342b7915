"""One wrist, from its node's reports: its pose, how well it tracked, and its power."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eelbot.logs.signals import Columns
from eelbot.logs.trace import Series
from eelbot.model.robot import Robot
from eelbot.model.robot.kinematics import possible_poses, wrist_ik
from eelbot.protocol.choices import DRIVE, STATE
from eelbot.protocol.frames import CRANKS, EFFORT, HEAD_STATUS, NODE_STATUS, TRACKING
from eelfw.core.timebase import status_period_ms

from .capture import Capture
from .power import drawn_w, shaft_w
from .series import GAP_S, figure, interpolated, is_covered, mean, nearest, rates

_MOTORS = (1, 2, 3)
_FOLLOWING = [DRIVE.names.index(name) for name in ("running", "easing")]
_LOST = [STATE.names.index(name) for name in ("unhomed", "homing")]


class Wrist:
    """The series are on the capture's grid; the figures come from the reports themselves."""

    def __init__(self, capture: Capture, robot: Robot, vertebra: int) -> None:
        self._capture, self._robot, self._vertebra = capture, robot, vertebra
        node, place = divmod(vertebra - 1, robot.vertebrae_per_node)
        self._status, self._bit = capture.read(NODE_STATUS, node + 1), 1 << place
        size = {"nodes": robot.nodes, "vertebrae_per_node": robot.vertebrae_per_node}
        period_s = status_period_ms(size) / 1000
        self._crank_gap_s, self._gap_s = (max(GAP_S, 2.5 * n * period_s) for n in (1, 2))

        cranks = capture.read(CRANKS, vertebra)
        self.is_heard = len(cranks["t_s"]) > 0
        self.motors: list[dict[str, Any]] = [{"vertebra": vertebra, "motor": m} for m in _MOTORS]
        self._find_pose(cranks)
        self._find_tracking(capture.read(TRACKING, vertebra))
        self._find_power(capture.read(EFFORT, vertebra), cranks)

    def _find_pose(self, cranks: Columns) -> None:
        grid_s, t_s, cranks_deg = self._capture.grid_s, cranks["t_s"], _each(cranks, "")
        self.cranks_deg = interpolated(grid_s, t_s, cranks_deg, self._crank_gap_s)
        # Until a wrist is homed, its cranks count from wherever they were at boot.
        is_homed = self._is_homed(t_s)
        self.is_ever_unhomed = not is_homed.all()
        is_usable = (np.abs(cranks_deg) <= _reach_deg(self._robot)).all(axis=1)
        poses_deg = np.full_like(cranks_deg, np.nan)
        poses_deg[is_usable] = possible_poses(cranks_deg[is_usable], self._robot)
        self.is_ever_impossible = bool(np.isnan(poses_deg[is_homed]).any())
        # Without a zero the pose is offset, but how it moves still serves dead reckoning.
        self.rough_joints_deg = interpolated(grid_s, t_s, poses_deg, self._crank_gap_s)
        poses_deg[~is_homed] = np.nan
        self.joints_deg = interpolated(grid_s, t_s, poses_deg, self._crank_gap_s)

    def _find_tracking(self, tracking: Columns) -> None:
        grid_s, t_s, errors_deg = self._capture.grid_s, tracking["t_s"], _each(tracking, "_error")
        # An error reads 0 both while a wrist is off and while it holds perfectly.
        drive = self._told(t_s, "drive")
        is_following = np.isin(drive, _FOLLOWING) & self._has(t_s, "sound")
        # A wrist that has its zero is held weakly, and shoved about, while its neighbour homes.
        is_judged = self._is_homed(t_s) & (drive != DRIVE.names.index("homing"))
        is_driven = (is_following | errors_deg.any(axis=1)) & is_judged
        driven_deg, limits = errors_deg[is_driven], _each(tracking, "_limit")[is_driven]
        for motor, error_deg, limit in zip(self.motors, driven_deg.T, limits.T, strict=True):
            motor["tracking_rms_deg"] = figure(np.sqrt(mean(error_deg**2)))
            motor["tracking_peak_deg"] = figure(max(np.abs(error_deg), default=np.nan))
            motor["clipped_share"] = figure(mean(np.sign(limit)))
        # The nearest, since lines between samples would shrink the errors.
        self.errors_deg = nearest(grid_s, t_s, np.where(is_driven[:, None], errors_deg, np.nan))
        self.errors_deg[~is_covered(grid_s, t_s, self._gap_s)] = np.nan

    def _find_power(self, effort: Columns, cranks: Columns) -> None:
        grid_s, t_s, currents_a = self._capture.grid_s, effort["t_s"], _each(effort, "_current")
        speeds = rates(t_s, cranks["t_s"], np.radians(_each(cranks, "")), self._crank_gap_s)
        electrical_w = drawn_w(_each(effort, "_voltage"), currents_a)
        mechanical_w = np.zeros(len(t_s))
        for i, motor in enumerate(self.motors):
            constants = self._robot.motor_at(self._vertebra, _MOTORS[i])
            # No motor is this fast: a new zero has made the angle jump.
            most_rad_s = 2 * self._robot.battery.nominal_v / constants.back_emf_v_s_per_rad
            speed_rad_s = np.where(np.abs(speeds[:, i]) > most_rad_s, 0, speeds[:, i])
            mechanical_w += shaft_w(constants, currents_a[:, i], speed_rad_s)
            motor["current_rms_a"] = figure(np.sqrt(mean(currents_a[:, i] ** 2)))
            motor["electrical_power_w"] = figure(mean(electrical_w[:, i]))
        self.power_t_s = t_s
        self.sampled_w = np.column_stack([electrical_w.sum(axis=1), mechanical_w])
        self.power_w = interpolated(grid_s, t_s, self.sampled_w, self._gap_s)

    def _is_homed(self, at_s: Series) -> NDArray[np.bool_]:
        if len(self._status["t_s"]):
            return self._has(at_s, "homed")
        head = self._capture.read(HEAD_STATUS)
        return ~np.isin(nearest(at_s, head["t_s"], head["state"]), _LOST)

    def _has(self, at_s: Series, signal: str) -> NDArray[np.bool_]:
        return np.asarray(np.nan_to_num(self._told(at_s, signal)).astype(int) & self._bit > 0)

    def _told(self, at_s: Series, signal: str) -> Series:
        return nearest(at_s, self._status["t_s"], self._status[signal])


def _each(signals: Columns, suffix: str) -> Series:
    return np.column_stack([signals[f"q{m}{suffix}"] for m in _MOTORS])


def _reach_deg(robot: Robot) -> Series:
    """Of each crank, with room for the stops to yield."""
    edges_deg = (np.linspace(-stop, stop, 5) for stop in np.degrees(robot.wrist.stops_rad))
    poses_deg = np.stack(np.meshgrid(*edges_deg), axis=-1).reshape(-1, 3)
    return np.asarray(np.abs(wrist_ik(poses_deg, robot)).max(axis=0) + 5)
