"""All that the page shows of a robot, at any time on its history."""

from typing import Any

import numpy as np

from eelbot.live.status import STALE_S
from eelbot.logs.history import FrameHistory
from eelbot.logs.timeline import Observations, Timeline
from eelbot.model.robot import Robot
from eelbot.model.robot.kinematics import possible_poses
from eelbot.protocol.choices import STATE
from eelbot.protocol.frames import (
    CRANKS,
    HEAD_ATTITUDE,
    HEAD_FINS,
    HEAD_MORE_WARNINGS,
    HEAD_STATUS,
    HEAD_WARNINGS,
    HEAD_WATER,
    NODE_STATUS,
    OPERATOR_GAIT,
    OPERATOR_STEERING,
)

from . import health
from .guidance import homing_progress, next_action
from .instruments import readings
from .plots import Plots
from .track import TrackHistory


class Telemetry:
    def __init__(self, history: FrameHistory, robot: Robot) -> None:
        self.history, self.robot = history, robot
        self.timeline = Timeline(Observations(), robot, 0)  # Its session keeps it up to date.
        self.track = TrackHistory(history, robot)
        self.plots = Plots(history, robot)

    def fixtures(self) -> dict[str, Any]:
        """What never changes."""
        robot = self.robot
        return {
            "robot": robot.model_dump(include={"vertebrae", "vertebra", "head", "tail", "fins"}),
            "limits": robot.limits.model_dump(),
            "signals": self.plots.catalogue(),
        }

    def at(self, t_s: float) -> dict[str, Any]:
        history, robot = self.history, self.robot
        head, flags = history.latest(HEAD_STATUS, 0, t_s), history.latest(HEAD_WARNINGS, 0, t_s)
        nodes = [history.latest(NODE_STATUS, node, t_s) for node in range(1, robot.nodes + 1)]
        boards = [*nodes, history.latest(HEAD_FINS, 0, t_s)]
        return {
            "state": STATE.name_of(head["state"]) if head else None,
            "age_s": round(head["age_s"], 2) if head else None,
            "is_driving": any(one.get("drive") and one["age_s"] <= STALE_S for one in boards),
            "alerts": health.alerts(history, self.timeline, t_s),
            "next": next_action(history, t_s, nodes),
            "homing": homing_progress(history, t_s),
            "readings": readings(history, robot, t_s),
            "swum_m": self.track.swum_m(t_s),
            "command": self._command(t_s),
            "holds": {hold: bool(flags.get(f"holds_{hold}")) for hold in ("heading", "depth")},
            "are_holds_waiting": bool(
                history.latest(HEAD_MORE_WARNINGS, 0, t_s).get("holds_waiting")
            ),
            "pose": self._pose(t_s, nodes),
            "vertebrae": list(health.vertebrae(history, robot, t_s)),
        }

    def _command(self, t_s: float) -> dict[str, Any] | None:
        gait, steering = (
            self.history.latest(f, 0, t_s) for f in (OPERATOR_GAIT, OPERATOR_STEERING)
        )
        if not (gait and steering):
            return None
        sent = gait | steering
        angles = ("amplitude", "yaw_bend", "pitch_bend", "fin_pitch", "fin_roll")
        return {
            "frequency_hz": round(sent["frequency"], 4),
            **{f"{name}_deg": sent[name] for name in angles},
            "heading_deg": sent["heading"] if sent["holds_heading"] else None,
            "depth_m": round(sent["depth"], 2) if sent["holds_depth"] else None,
            "age_s": round(sent["age_s"], 2),
        }

    def _pose(self, t_s: float, nodes: list[dict[str, Any]]) -> dict[str, Any] | None:
        history, robot = self.history, self.robot
        attitude, water, fins = (
            history.latest(frame, 0, t_s) for frame in (HEAD_ATTITUDE, HEAD_WATER, HEAD_FINS)
        )
        if not (attitude and water):
            return None
        cranks = [history.latest(CRANKS, v, t_s) for v in range(1, robot.vertebrae + 1)]
        cranks_deg = [[one.get(f"q{m}", np.nan) for m in (1, 2, 3)] for one in cranks]
        joints_deg = possible_poses(cranks_deg, robot)
        homed = sum(int(status.get("homed", 0)).bit_count() for status in nodes)
        are_fresh = all(one and one["age_s"] <= attitude["age_s"] + STALE_S for one in cranks)
        return {
            "position_m": [*self.track.position_m(t_s), round(water["depth"], 3)],
            "attitude_deg": [round(attitude[name], 2) for name in ("roll", "pitch", "heading")],
            "joints_deg": np.nan_to_num(joints_deg).round(2).tolist(),
            "fins_deg": [round(fins.get(side, 0), 2) for side in ("port", "starboard")],
            "is_known": homed >= robot.vertebrae
            and are_fresh
            and bool(np.isfinite(joints_deg).all()),
            "age_s": round(attitude["age_s"], 2),
        }
