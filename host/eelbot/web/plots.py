"""Build plotly figures in the kit's style, and a page of them that opens offline."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike
from plotly.colors import sample_colorscale

from .pages import render

# assets/plots.js looks these up in the style sheet.
INK, GREY, BLUE, ORANGE = "var(--text)", "var(--outline)", "var(--blue)", "var(--orange)"

Figure = Any  # plotly has no type annotations
Curve = dict[str, Any]  # what plotly calls a trace


@dataclass(frozen=True)
class Section:
    """Figures side by side, as far as the screen has room."""

    title: str
    plots: Sequence[Figure]
    height_rem: int = 28
    legend: Mapping[str, str] = field(default_factory=dict)  # colours by name, for all its plots


@dataclass(frozen=True)
class Listing:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


def plot_page(
    title: str, facts: Mapping[str, str], sections: list[Section], *remarks: str, **more: object
) -> bytes:
    """`facts` stand above the plots, and `remarks` below. `more` may have these too.

    `alert` is a warning at the top, and `best` a `Listing` above the plots. `all_rows` is one
    below them, which sorts by any column and highlights each row with text in its last cell.
    """
    values = {"title": title, "facts": facts, "sections": sections, "remarks": remarks}
    return render("web/assets/plots.html", **values, **more)


def curve(axes: Iterable[Any], name: str = "", colour: str | None = None, **style: Any) -> Curve:
    """A line through x and y, or in 3D through x, y and z. With no name it is not in the legend."""
    columns = dict(zip("xyz", axes, strict=False))
    kind = {"type": "scatter3d" if "z" in columns else "scatter", "mode": "lines"}
    colours = {"line_color": colour, "marker_color": colour}
    return kind | columns | colours | {"name": name, "showlegend": bool(name)} | style


def figure(curves: Iterable[Curve], x: str, y: str, **layout: Any) -> Figure:
    """A 2D figure with these titles on its axes."""
    return go.Figure([*curves], {"template": {}, "xaxis_title": x, "yaxis_title": y} | layout)


def scale_figure(curves: Iterable[Curve], x: str, y: str, **layout: Any) -> Figure:
    """Likewise, with both axes to the same scale."""
    return figure(curves, x, y, yaxis_scaleanchor="x", **layout)


def scene(curves: list[Curve], titles: list[str], eye: ArrayLike, margin: float) -> Figure:
    """A 3D figure that is true to scale, even if it is flat. The camera is at `eye`."""
    layout: dict[str, Any] = {"camera_eye": dict(zip("xyz", np.ravel(eye), strict=True))}
    ranges = {}
    for axis in "xyz":
        values = np.concatenate([one[axis] for one in curves])
        ranges[axis] = np.nanmin(values) - margin, np.nanmax(values) + margin
    diagonal = np.linalg.norm(np.diff([*ranges.values()]))
    for title, (axis, (low, high)) in zip(titles, ranges.items(), strict=True):
        share = (high - low) / diagonal
        layout[f"{axis}axis"] = {"title": title, "range": [low, high], "nticks": int(4 + 5 * share)}
        layout[f"aspectratio_{axis}"] = 2 * share
    return go.Figure(curves, {"template": {}, "scene": layout})


def shades(count: int) -> list[str]:
    """Colours for an ordered family of lines, from dark to light."""
    return list(sample_colorscale("viridis", np.linspace(0, 0.85, count)))
