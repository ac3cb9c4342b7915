"""The page of `eel snake`."""

from typing import Any

import numpy as np
from plotly.graph_objects import Figure

from eelbot.web.plot_page import Section, plot_page

from .connection import Array, connection
from .track import SAMPLES, SnakeTrack, summary_rows

_INK, _GREY, _BLUE, _ORANGE = "#1c2530", "#8a97a5", "#0072b2", "#d55e00"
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
    return plot_page("The wheeled snake", summary_rows(track.summary), sections, _REMARKS)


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

    ends, dashes = [-most_deg, most_deg], {"color": _INK, "dash": "dash", "width": 1}
    heads = [12 if i % (SAMPLES // 4) == SAMPLES // 8 else 0 for i in range(len(loop))]
    gait = _line("gait", _ORANGE, loop) | {"mode": "lines+markers", "marker": _heads(heads)}
    span = {"range": [-most_deg - step / 2, most_deg + step / 2], "constrain": "domain"}
    plots = []
    for row, title in enumerate(titles):
        singular = {"x": ends, "y": ends, "name": "singular", "mode": "lines", "line": dashes}
        arrows = _arrows(shapes, fields[:, row], 0.85 * float(step))
        figure = Figure([arrows, singular, gait], {"title": title})
        figure.update_xaxes(title="joint 1, degrees", **span)
        plots.append(figure.update_yaxes(title="joint 2, degrees", scaleanchor="x", **span))
    return Section("The connection's vector fields", plots)


def _arrows(shapes_deg: Array, vectors: Array, longest_deg: float) -> dict[str, Any]:
    """One trace, in which each arrow is its tail, its head and a gap."""
    sizes = np.linalg.norm(vectors, axis=1)
    cap = np.median(sizes)  # the field is unbounded near the singular line
    halves = longest_deg / 2 * vectors / np.maximum(sizes, cap)[:, None]
    points = np.stack([shapes_deg - halves, shapes_deg + halves, np.nan * halves], axis=1)
    x, y = points.reshape(-1, 2).T
    colours = np.repeat(np.where(sizes > cap, _GREY, _BLUE), 3).tolist()
    return {
        "x": x,
        "y": y,
        "mode": "lines+markers",
        "line": {"color": _GREY, "width": 1},
        "marker": _heads([0, 7, 0] * len(sizes)) | {"color": colours},
        "customdata": np.repeat(np.hstack([shapes_deg, vectors]), 3, axis=0),
        "hovertemplate": "at %{customdata[0]:.1f}°, %{customdata[1]:.1f}°: "
        "%{customdata[2]:.3g}, %{customdata[3]:.3g}<extra></extra>",
        "showlegend": False,
    }


def _heads(sizes: list[int]) -> dict[str, Any]:
    return {"symbol": "arrow", "angleref": "previous", "size": sizes, "opacity": 1, "line_width": 0}


def _track(track: SnakeTrack) -> Section:
    snake, centre = (
        Figure(layout={"title": name}) for name in ("The snake", "The centre of link 2")
    )
    wheels, length_mm = track.wheels_mm, track.summary["length_mm"]
    for sample, name, colour in ((0, "at the start", _GREY), (-1, "at the end", _INK)):
        headings = np.radians(track.headings_deg[sample])
        halves = length_mm / 2 * np.column_stack([np.cos(headings), np.sin(headings)])
        hinges = np.vstack([wheels[sample, 0] + halves[0], wheels[sample] - halves])
        marker = {"size": [13] + [6] * len(halves), "opacity": 1}  # the large one is the nose
        body = _line(name, colour, hinges) | {"mode": "lines+markers", "marker": marker}
        snake.add_scatter(**body)
    snake.add_scatter(**_line("last link", _BLUE, wheels[:, -1]))
    for figure in (snake, centre):
        figure.add_scatter(**_line("link 2", _ORANGE, wheels[:, 1]))
        figure.update_xaxes(title="x, mm")
        figure.update_yaxes(title="y, mm to starboard", autorange="reversed", scaleanchor="x")
    centre.add_scatter(**_line("each period", _ORANGE, wheels[::SAMPLES, 1]) | {"mode": "markers"})
    return Section("The track", [snake, centre])


def _joints(track: SnakeTrack) -> Section:
    figure = Figure(layout={"xaxis_title": "periods", "yaxis_title": "degrees"})
    count = track.joints_deg.shape[1]
    passive = np.unique(np.linspace(2, count - 1, min(count - 2, _MOST_PASSIVE)).round())
    for joint in (0, 1, *map(int, passive)):
        figure.add_scatter(
            x=track.t_deg / 360,
            y=track.joints_deg[:, joint],
            name=f"joint {joint + 1}, {'driven' if joint < 2 else 'passive'}",
            line_dash="solid" if joint < 2 else "dash",
        )
    if track.summary["periods"] > _PERIODS_SHOWN:
        figure.update_xaxes(range=[0, _PERIODS_SHOWN], rangeslider_visible=True)
    return Section("The joints", [figure])


def _line(name: str, colour: str, points: Array) -> dict[str, Any]:
    x, y = points.T
    return {"x": x, "y": y, "name": name, "mode": "lines", "line_color": colour}
