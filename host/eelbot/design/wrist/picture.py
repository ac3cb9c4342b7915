"""The linkage in one pose, in three dimensions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go
from scipy.spatial.transform import Rotation

from eelbot.model.robot import Robot
from eelbot.web.plot_page import Section, plot_page

from .pose import JOINTS
from .reach import Array
from .words import ASSUMED_LINKAGE, pose_rows

_REMARKS = ("Drag to turn the picture. The rings are the body's section.", ASSUMED_LINKAGE)


def pose_page(facts: Mapping[str, Any], robot: Robot) -> bytes:
    section = Section("The linkage", [linkage(facts, robot)], height_rem=40)
    return plot_page("A pose of the wrist", pose_rows(facts), [section], _REMARKS)


def linkage(facts: Mapping[str, Any], robot: Robot) -> Any:
    rod, crank = robot.wrist.rod_mm, robot.wrist.crank_mm
    yaw, pitch, roll = (facts[f"{name}_deg"] for name in JOINTS)
    turn = Rotation.from_euler("XYZ", [roll, pitch, yaw], degrees=True)
    around = np.linspace(0, 2 * np.pi, 73)
    half_width, half_height = 500 * robot.vertebra.width_m, 500 * robot.vertebra.height_m
    ring = np.stack([0 * around, half_width * np.cos(around), half_height * np.sin(around)], -1)
    motors = np.array([[-rod, 0, -crank], [-rod, 0, crank]])
    q = np.radians([facts["q1_deg"], facts["q2_deg"]])
    pins = motors + crank * np.stack([-np.sin(q), np.cos(q), 0 * q], axis=-1)
    anchors = turn.apply([[0, crank, -crank], [0, crank, crank]])
    joint, behind, ahead = np.zeros(3), np.array([-rod, 0, 0]), turn.apply([rod, 0, 0])
    parts = [
        _part("rear vertebra", "#8a97a5", [*motors, behind, joint]),
        _part("front vertebra", "#1c2530", [joint, *anchors, joint, ahead]),
        _part("dorsal crank (q1) and rod", "#0072b2", [motors[0], pins[0], anchors[0]]),
        _part("ventral crank (q2) and rod", "#d55e00", [motors[1], pins[1], anchors[1]]),
        _ring("#8a97a5", ring + behind),
        _ring("#1c2530", turn.apply(ring)),
    ]
    scene = {
        "aspectmode": "data",
        "xaxis_title": "forward, mm",
        "yaxis": {"title": "starboard, mm", "autorange": "reversed"},
        "zaxis": {"title": "down, mm", "autorange": "reversed"},
        "camera_eye": {"x": 1.7, "y": -1.6, "z": 0.8},
    }
    return go.Figure(parts).update_layout(scene=scene)


def _part(name: str, colour: str, points: list[Array]) -> Any:
    x, y, z = np.transpose(points).tolist()
    line = {"color": colour, "width": 8}
    return go.Scatter3d(x=x, y=y, z=z, name=name, line=line, marker={"size": 4, "color": colour})


def _ring(colour: str, points: Array) -> Any:
    x, y, z = points.T
    line = {"color": colour, "width": 2}
    return go.Scatter3d(x=x, y=y, z=z, mode="lines", line=line, showlegend=False, hoverinfo="skip")
