"""The exported eel as a page: its visuals at zero angles, and its joints."""

import math
from typing import Any

import numpy as np
import plotly.graph_objects as go

from eelbot.sim.physics.spatial import Array
from eelbot.web.plot_page import Section, plot_page

from .model import Box, Model, Mount, Primitive

_RIM_RAD = np.linspace(0, math.tau, 24, endpoint=False)


def eel_page(model: Model) -> bytes:
    figure = go.Figure()
    poses = {model.links[0].name: (np.zeros(3), np.eye(3))}
    hinges: dict[tuple[float, ...], list[str]] = {}
    for link in model.links:
        if mount := link.mount:
            origin_m, rotation = poses[mount.parent]
            poses[link.name] = origin_m + rotation @ mount.offset_m, rotation @ mount.rotation
            if mount.axis:
                hinges.setdefault(tuple(poses[link.name][0]), []).append(_describe(mount))
        if link.visuals:
            origin_m, rotation = poses[link.name]
            points_m = origin_m + np.vstack([_rim(part) for part in link.visuals]) @ rotation.T
            figure.add_mesh3d(
                **_xyz(points_m), alphahull=0, color=link.colour, opacity=0.35, hoverinfo="skip"
            )
    figure.add_scatter3d(
        **_xyz(np.array(list(hinges))),
        mode="markers",
        marker={"size": 4, "color": "#1c2530"},
        text=["<br>".join(lines) for lines in hinges.values()],
        hoverinfo="text",
    )
    figure.update_layout(scene=_scene(figure))
    facts = {
        "Links": str(len(model.links)),
        "Moving joints": str(len(model.hinges)),
        "Mass": f"{model.mass_kg:.4g} kg",
    }
    remark = "At zero angles, in the axes of base_link. Point at a joint for its name and limits."
    return plot_page("The eel as URDF", facts, [Section("The model", [figure], 32)], [remark])


def _scene(figure: Any) -> dict[str, Any]:
    """True to scale, with the body across the page."""
    titles = {"x": "forward, m", "y": "left, m", "z": "up, m"}
    scene: dict[str, Any] = {}
    spans_m = {}
    for axis, title in titles.items():
        values_m = np.concatenate([trace[axis] for trace in figure.data])
        low_m, high_m = values_m.min() - 0.1, values_m.max() + 0.1
        spans_m[axis] = high_m - low_m
        ticks = 10 if axis == "x" else 4
        scene[f"{axis}axis"] = {"title": title, "range": [low_m, high_m], "nticks": ticks}
    ratios = {axis: 3 * span_m / max(spans_m.values()) for axis, span_m in spans_m.items()}
    return scene | {"aspectratio": ratios, "camera": {"eye": {"x": 0.9, "y": -2.3, "z": 1.0}}}


def _rim(part: Primitive) -> Array:
    """Points whose convex hull is the part."""
    if isinstance(part, Box):
        return np.array(part.centre_m + (np.array(list(np.ndindex(2, 2, 2))) - 0.5) * part.size_m)
    rims = [(end, np.cos(angle), np.sin(angle)) for end in (-0.5, 0.5) for angle in _RIM_RAD]
    return np.array(part.centre_m + np.array(rims) * (part.length_m, part.radius_m, part.radius_m))


def _xyz(points_m: Array) -> dict[str, Array]:
    return dict(zip("xyz", points_m.T, strict=True))


def _describe(mount: Mount) -> str:
    if not (limit := mount.limit):
        return f"{mount.name}: passive"
    stop_deg, speed_deg_s = math.degrees(limit.stop_rad), math.degrees(limit.speed_rad_s)
    return f"{mount.name}: ±{stop_deg:.3g}°, {limit.effort_nm:.3g} N·m, {speed_deg_s:.0f}°/s"
