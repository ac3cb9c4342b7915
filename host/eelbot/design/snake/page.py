"""The page of `eel snake`: the connection's vector fields, the track, and the joints' angles."""

from typing import Any

import numpy as np

from eelbot.web import plots
from eelbot.web.plots import BLUE, GREY, INK, ORANGE, Curve, Section, curve

from .connection import Array, connection
from .track import SAMPLES, SnakeTrack, summary_rows

_ARROWS = 13  # along each side of a field
_MOST_PASSIVE = 4  # joints in the plot against time
_PERIODS_SHOWN = 5  # at a time, there
_REMARKS = (
    "Each field is one row of the local connection: moving the two driven joints along an arrow "
    "gives the most of that motion, and moving them across it gives none. Arrows are to scale "
    "within a field, except the grey ones, which are shortened. Hover for the values.",
    "The figures are those of the centre of link 2. The track is seen from above.",
)


def snake_page(track: SnakeTrack) -> bytes:
    sections = [_fields(track), _track(track), _joints(track)]
    return plots.plot_page("The wheeled snake", summary_rows(track.summary), sections, *_REMARKS)


def _fields(track: SnakeTrack) -> Section:
    titles = ["Advance of link 2, mm/rad", "Turn of link 2, rad/rad"]
    if track.summary["links"] > 3:
        titles.append("Joint 3, when straight, rad/rad")
    loop = track.joints_deg[: SAMPLES + 1, :2]
    most_deg = min(max(1.4 * np.abs(loop).max(), 10), 170)
    angles, step = np.linspace(-most_deg, most_deg, _ARROWS, retstep=True)
    shapes = np.array([(first, second) for first in angles for second in angles if first != second])
    fields = np.array([connection([*np.radians(shape), 0.0]) for shape in shapes])
    fields[:, 0] *= track.summary["length_mm"]

    singular = curve([[-most_deg, most_deg]] * 2, "singular", INK, line_dash="dash", line_width=1)
    heads = [12 if i % (SAMPLES // 4) == SAMPLES // 8 else 0 for i in range(len(loop))]
    gait = curve(loop.T, "gait", ORANGE, **_arrowheads(heads))
    span = {"range": [-most_deg - step / 2, most_deg + step / 2], "constrain": "domain"}
    figures = []
    for row, title in enumerate(titles):
        curves = [_arrows(shapes, fields[:, row], 0.85 * float(step)), singular, gait]
        figure = plots.scale_figure(curves, "joint 1, degrees", "joint 2, degrees", title=title)
        figures.append(figure.update_layout(xaxis=span, yaxis=span))
    return Section("The connection's vector fields", figures)


def _arrows(shapes_deg: Array, vectors: Array, longest_deg: float) -> Curve:
    """One curve, in which each arrow is its tail, its head and a gap."""
    sizes = np.linalg.norm(vectors, axis=1)
    cap = np.median(sizes)  # the field is unbounded near the singular line
    halves = longest_deg / 2 * vectors / np.maximum(sizes, cap)[:, None]
    points = np.stack([shapes_deg - halves, shapes_deg + halves, np.nan * halves], axis=1)
    return curve(points.reshape(-1, 2).T, "", GREY, **_arrowheads([0, 7, 0] * len(sizes))) | {
        "line_width": 1,
        "marker_color": np.repeat(np.where(sizes > cap, GREY, BLUE), 3).tolist(),
        "customdata": np.repeat(np.hstack([shapes_deg, vectors]), 3, axis=0),
        "hovertemplate": "at %{customdata[0]:.1f}°, %{customdata[1]:.1f}°: "
        "%{customdata[2]:.3g}, %{customdata[3]:.3g}<extra></extra>",
    }


def _arrowheads(sizes: list[int]) -> dict[str, Any]:
    marker = {"symbol": "arrow", "angleref": "previous", "opacity": 1, "line_width": 0}
    return {"mode": "lines+markers", "marker": marker, "marker_size": sizes}


def _track(track: SnakeTrack) -> Section:
    wheels, length_mm, bodies = track.wheels_mm, track.summary["length_mm"], []
    for sample, name, colour in ((0, "at the start", GREY), (-1, "at the end", INK)):
        headings = np.radians(track.headings_deg[sample])
        halves = length_mm / 2 * np.column_stack([np.cos(headings), np.sin(headings)])
        hinges = np.vstack([wheels[sample, 0] + halves[0], wheels[sample] - halves])
        marker = {"size": [13] + [6] * len(halves), "opacity": 1}  # the large one is the nose
        bodies.append(curve(hinges.T, name, colour, mode="lines+markers", marker=marker))
    second = curve(wheels[:, 1].T, "link 2", ORANGE)
    last = curve(wheels[:, -1].T, "last link", BLUE)
    periods = curve(wheels[::SAMPLES, 1].T, "each period", ORANGE, mode="markers")
    views = {"The snake": [*bodies, last, second], "The centre of link 2": [second, periods]}
    axes = "x, mm", "y, mm to starboard"
    figures = [
        plots.scale_figure(curves, *axes, title=title, yaxis_autorange="reversed")
        for title, curves in views.items()
    ]
    return Section("The track", figures)


def _joints(track: SnakeTrack) -> Section:
    count, curves = track.joints_deg.shape[1], []
    passive = np.unique(np.linspace(2, count - 1, min(count - 2, _MOST_PASSIVE)).round())
    for joint in (0, 1, *map(int, passive)):
        role, dash = ("driven", "solid") if joint < 2 else ("passive", "dash")
        points = track.t_deg / 360, track.joints_deg[:, joint]
        curves.append(curve(points, f"joint {joint + 1}, {role}", line_dash=dash))
    figure = plots.figure(curves, "periods", "degrees")
    if track.summary["periods"] > _PERIODS_SHOWN:
        figure.update_xaxes(range=[0, _PERIODS_SHOWN], rangeslider_visible=True)
    return Section("The joints", [figure])
