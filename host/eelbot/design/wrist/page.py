"""The page of `eel wrist workspace`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go
from scipy.spatial.transform import Rotation

from eelbot.model.robot import Robot
from eelbot.model.robot.kinematics import wrist_ik
from eelbot.web.plot_page import Section, plot_page

from .pose import JOINTS, pose_rows, stops_deg
from .reach import SINGULARITIES, WIDEST_DEG, Array, condition, edge, jacobian
from .workspace import bend, workspace_rows

ASSUMED_LINKAGE = "The linkage's layout and the default rod, crank and stops are assumed."

_COLOURS = ("#0072b2", "#1c2530", "#d55e00")
_SHADES = (1, 1.5, 2, 3, 5, 10)  # of the condition number
_REMARKS = (
    "At a serial singularity a crank can turn without moving the platform; at a parallel one the "
    "platform can move with the motors locked. Each has a mirror image, with pitch and roll "
    "negated. The condition number is that of the map from yaw and pitch to q1 and q2.",
    ASSUMED_LINKAGE,
    "The skin is assumed to follow a circular arc between the middles of two vertebrae.",
)


def workspace_page(facts: Mapping[str, Any], robot: Robot) -> bytes:
    skin_mm = facts["skin"]["skin_mm"]
    sections = [
        Section("Reach and conditioning, at zero roll", [_reach(facts, robot)], height_rem=42),
        Section("The cranks, along the yaw and pitch stops", [_cranks(robot)]),
        Section(f"The skin, at an assumed {skin_mm:g} mm from the axis", _skin(robot, skin_mm)),
    ]
    rows = workspace_rows(facts)
    details = [f"{name.capitalize()}: {text}." for name, text in rows.items()]
    return plot_page("The wrist's workspace", _headline(facts), sections, [*details, *_REMARKS])


def _headline(facts: Mapping[str, Any]) -> dict[str, str]:
    margins = [one["margin_deg"] for one in facts["singularities"].values() if one]
    return {
        "rod and crank": "{rod_mm:.4g} and {crank_mm:.4g} mm".format(**facts),
        "q1 and q2": "{:.1f}° to {:.1f}°".format(*facts["cranks"]["q1_deg"]),
        "worst condition": f"{facts['worst']['condition']:.2f}",
        "stops to singularity": f"{min(margins):.2f}°",
        "least radius": f"{facts['skin']['radius_m'][-1]:.3f} m",
    }


def _reach(facts: Mapping[str, Any], robot: Robot) -> Any:
    ratio = robot.wrist.ratio
    azimuths = np.linspace(-180, 180, 721)
    rim, kinds = edge(ratio, azimuths, 0.0)
    angles = np.arange(-WIDEST_DEG, WIDEST_DEG + 1)
    yaw, pitch = np.meshgrid(angles, angles)
    poses = np.stack([yaw, pitch, 0 * yaw], axis=-1)
    rim_deg = np.interp(np.degrees(np.arctan2(pitch, yaw)), azimuths, np.linalg.norm(rim, axis=-1))
    is_inside = (np.hypot(yaw, pitch) < rim_deg) & np.isfinite(jacobian(ratio, poses)).all((2, 3))
    conditions = np.full(yaw.shape, np.nan, dtype=np.float32)
    conditions[is_inside] = condition(ratio, poses[is_inside])
    shading = go.Heatmap(
        x=angles,
        y=angles,
        z=np.log(conditions),
        zmin=0,
        zmax=np.log(_SHADES[-1]),
        customdata=conditions,
        hovertemplate="yaw %{x}°, pitch %{y}°: %{customdata:.2f}<extra></extra>",
        hoverongaps=False,
        colorscale=[[0, "#f3f8fc"], [1, "#3f8fc5"]],
        colorbar={
            "title": {"text": "condition", "side": "right"},
            "thickness": 10,
            "tickvals": np.log(_SHADES),
            "ticktext": _SHADES,
        },
    )
    figure = go.Figure(shading)
    for (kind, name), colour in zip(SINGULARITIES.items(), ("#d55e00", "#8e2a86"), strict=True):
        x, y, _ = np.where(kinds == kind, rim.T, np.nan)
        figure.add_scatter(x=x, y=y, name=f"{name} singularity", mode="lines", line_color=colour)
    x, y, _ = _outline(robot, 0).T
    figure.add_scatter(x=x, y=y, name="stops", mode="lines", line_color="#1c2530")
    if nearest := facts["singularities"]["serial"]:
        figure.add_scatter(
            x=[nearest["yaw_deg"]] * 2,
            y=[nearest["pitch_deg"], -nearest["pitch_deg"]],
            name=f"nearest singularity, at {abs(nearest['roll_deg']):.1f}° of roll",
            mode="markers",
            marker={"symbol": "x", "size": 9, "color": "#d55e00"},
        )
    top = 1.1 * np.abs(rim[:, 1]).max()
    figure.update_xaxes(title="yaw, degrees", constrain="domain", dtick=30)
    figure.update_yaxes(title="pitch, degrees", scaleanchor="x", constrain="domain", dtick=30)
    return figure.update_yaxes(range=[-top, top])


def _cranks(robot: Robot) -> Any:
    figure = go.Figure()
    stop_deg = robot.wrist.roll_stop_deg
    for roll_deg, colour in zip((-stop_deg, 0, stop_deg), _COLOURS, strict=True):
        poses = _outline(robot, roll_deg)
        q1, q2, _ = wrist_ik(poses, robot).T
        figure.add_scatter(
            x=q1,
            y=q2,
            name=f"roll {roll_deg:g}°",
            mode="lines",
            line_color=colour,
            customdata=poses,
            hovertemplate="yaw %{customdata[0]:.1f}°, pitch %{customdata[1]:.1f}°: "
            "q1 %{x:.1f}°, q2 %{y:.1f}°",
        )
    figure.update_xaxes(title="q1, degrees", constrain="domain")
    figure.update_yaxes(title="q2, degrees", scaleanchor="x", constrain="domain")
    return figure


def _skin(robot: Robot, skin_mm: float) -> list[Any]:
    yaw_deg = robot.wrist.yaw_stop_deg * np.arange(1, 61) / 60
    skin = bend(yaw_deg, robot.vertebra.length_m, skin_mm / 1000)
    strain, radius = (go.Figure(layout={"title": t}) for t in ("Strain", "Radius of curvature"))
    for figure, key, name, colour in (
        (strain, "outer_strain", "outside the bend", _COLOURS[2]),
        (strain, "inner_strain", "inside", _COLOURS[0]),
        (radius, "radius_m", "the body's axis", _COLOURS[1]),
    ):
        figure.add_scatter(x=yaw_deg, y=skin[key], name=name, line_color=colour, showlegend=True)
        figure.update_xaxes(title="yaw, degrees", rangemode="tozero")
    strain.update_yaxes(title="change of length", tickformat="+.0%", hoverformat="+.1%")
    radius.update_yaxes(title="m", range=[0, 10 * skin["radius_m"][-1]])
    return [strain, radius]


def _outline(robot: Robot, roll_deg: float) -> Array:
    """Poses once around the yaw and pitch stops."""
    yaw_deg, pitch_deg, _ = stops_deg(robot.wrist)
    along, corners = np.linspace(0, 4, 121), range(5)
    yaw = yaw_deg * np.interp(along, corners, [-1, 1, 1, -1, -1])
    pitch = pitch_deg * np.interp(along, corners, [-1, -1, 1, 1, -1])
    return np.stack([yaw, pitch, np.full_like(yaw, roll_deg)], axis=-1)


_POSE_REMARKS = ("Drag to turn the picture. The rings are the body's section.", ASSUMED_LINKAGE)


def pose_page(facts: Mapping[str, Any], robot: Robot) -> bytes:
    section = Section("The linkage", [linkage(facts, robot)], height_rem=40)
    return plot_page("A pose of the wrist", pose_rows(facts), [section], _POSE_REMARKS)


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
