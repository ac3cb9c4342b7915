"""A fractal as a page: in space, and seen along each axis."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from eelbot.sim.physics.spatial import Array
from eelbot.web.plot_page import Section, plot_page

from .robot import Fractal
from .rules import RULES

_MOST_SHADES = 25
_VIEWS = (("x", "y"), ("x", "z"), ("y", "z"))


def fractal_page(fractal: Fractal) -> bytes:
    solid = go.Figure()
    flats = {view: go.Figure() for view in _VIEWS}
    width = 3 if fractal.links < 200 else 1.5 if fractal.links < 2000 else 0.7
    for colour, points_m in _strokes(fractal):
        axes = dict(zip("xyz", points_m.T, strict=True))
        style = {"mode": "lines", "showlegend": False, "hoverinfo": "skip"}
        solid.add_scatter3d(**axes, **style, line={"color": colour, "width": 2 * width})
        for (across, up), flat in flats.items():
            line = {"color": colour, "width": width}
            flat.add_scatter(x=axes[across], y=axes[up], **style, line=line)
    for name, colour, (x, y, z) in (("base", "black", np.zeros(3)), ("tip", "red", fractal.tip)):
        marker = {"color": colour, "size": 5}
        solid.add_scatter3d(x=[x], y=[y], z=[z], mode="markers", name=name, marker=marker)
    solid.update_layout(scene=_scene(fractal))
    for (across, up), flat in flats.items():
        flat.update_xaxes(title=f"{across}, m").update_yaxes(title=f"{up}, m", scaleanchor="x")

    facts = {"Links": f"{fractal.links:,}", "Tip, m": tip_text(fractal)}
    remarks = [
        "Every joint is at zero. The colour lightens with the number of joints from the base.",
        f"Assumed: {RULES[fractal.name].assumed}.",
    ]
    title = f"{fractal.name.title()}, level {fractal.level}"
    sections = [Section("In space", [solid], 32), Section("Along each axis", [*flats.values()])]
    return plot_page(title, facts, sections, remarks)


def tip_text(fractal: Fractal) -> str:
    return ", ".join(f"{round(value, 6) + 0:g}" for value in fractal.tip)


def _strokes(fractal: Fractal) -> Iterator[tuple[str, Array]]:
    """For each colour, the ends of its links, with a gap after each."""
    depths = fractal.depths
    count = min(max(depths) + 1, _MOST_SHADES)
    shades = np.array(depths) * count // (max(depths) + 1)
    for shade, colour in enumerate(sample_colorscale("Viridis", np.linspace(0, 0.85, count))):
        gapped = np.insert(fractal.ends_m[shades == shade], 2, np.nan, axis=1)
        yield colour, gapped.reshape(-1, 3).astype(np.float32)


def _scene(fractal: Fractal) -> dict[str, Any]:
    """True to scale, even if the fractal is flat."""
    points_m = fractal.ends_m.reshape(-1, 3)
    ranges_m = np.stack([points_m.min(axis=0) - 0.05, points_m.max(axis=0) + 0.05], axis=1)
    spans_m = np.ptp(ranges_m, axis=1)
    scene: dict[str, Any] = {
        f"{axis}axis": {"title": f"{axis}, m", "range": range_m, "nticks": 6}
        for axis, range_m in zip("xyz", ranges_m, strict=True)
    }
    ratios = dict(zip("xyz", 2 * spans_m / np.linalg.norm(spans_m), strict=True))
    camera = {"eye": {"x": 0.8, "y": -2.1, "z": 0.7}, "center": {"z": -0.2}}
    return scene | {"aspectratio": ratios, "camera": camera}
