"""The pages of a sweep and of a search."""

from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from eelbot.web.plot_page import Listing, Section, plot_page

from .results import best_of, distinct, swum, trouble_of
from .search import MOST_LOAD, MOST_TRACKING_DEG, Goal, is_within_limits
from .swim import Row

_FIGURES = {
    "speed_m_s": "Speed (m/s)",
    "steady_electrical_power_w": "Electrical power (W)",
    "cost_of_transport": "Cost of transport",
    "tracking_rms_deg": "Tracking (° rms)",
}
_LISTED = _FIGURES | {"peak_motor_load": "Motor load"}
_MOST_LINES = 12
_PANEL_REM = 17
_GREY, _BLUE, _ORANGE = "#b8bfc7", "#0b6bcb", "#c2590a"
_STEADY = "Speed, power and cost of transport are over the last quarter of each run."
_LIMITS = (
    f"no fault or warning, tracking within {MOST_TRACKING_DEG}° rms, and every motor within "
    f"{MOST_LOAD:.0%} of its rated current"
)
_SOUND = f"A sound run has no refusal, meets its [expect], and has {_LIMITS}. Others are crosses."
_SWUM = "Values are those swum: rounded to the steps of the robot's frames, and within its stops."


def sweep_page(title: str, axes: Mapping[str, Sequence[float]], asked: list[Row]) -> bytes:
    rows = distinct(asked, axes)
    facts = {"Runs": f"{len(rows):,}", "Sound": f"{sum(not row['trouble'] for row in rows):,}"}
    if len(rows) < len(asked):
        facts["Left out, as the same swim"] = f"{len(asked) - len(rows):,}"
    keys = [key for key in axes if len(axes[key]) > 1] or list(axes)
    sections = [_against(key, [other for other in keys if other != key], rows) for key in keys]
    groups = {
        "Not sound": [row for row in rows if row["trouble"]],
        "Sound": [row for row in rows if not row["trouble"]],
    }
    sections.append(Section("Power against speed", [_power_against_speed(keys, groups)]))
    headings = [*keys, *_LISTED.values(), "Why it is not sound"]
    best = {name.replace("_", " ").capitalize(): row for name, row in best_of(rows).items() if row}
    # A column for each run, since a row would not fit a phone.
    side_by_side = list(zip(headings, *(_cells(row, keys) for row in best.values()), strict=True))
    return plot_page(
        f"Sweep of {title}",
        facts | ({} if best else {"Best": "no sound run got anywhere"}),
        sections,
        [_STEADY, _SOUND, _SWUM],
        Listing("The best sound runs", ["", *best], side_by_side[:-1]) if best else None,
        Listing("All runs", headings, [_cells(row, keys) for row in rows]),
    )


def search_page(goal: Goal, keys: Sequence[str], tried: list[Row], best: Row | None) -> bytes:
    title = f"The least power for {goal.speed_m_s:g} m/s" if goal.speed_m_s else "The fastest gait"
    groups = {
        "Past the limits": [row for row in tried if not is_within_limits(row)],
        "Within the limits": [row for row in tried if is_within_limits(row)],
        "Chosen": [best] if best else [],
    }
    scatter = _power_against_speed(keys, groups)
    scatter.update_traces(marker={"size": 16, "symbol": "star"}, selector={"name": "Chosen"})
    if goal.speed_m_s:
        scatter.add_vline(goal.speed_m_s, line={"dash": "dot", "color": "#566270"})
    dots = {"x0": 1, "mode": "markers", "marker": {"size": 4, "color": _BLUE}}
    course = [_plot([{"y": [row[key] for row in tried], **dots}], "Run", key) for key in keys]
    facts = {key: f"{best[key]:g}" for key in keys} if best else {"Result": "no gait found"}
    facts |= {name: f"{best[key] or 0:.3g}" for key, name in _FIGURES.items()} if best else {}
    sections = Section("Power against speed", [scatter]), Section("The search", course, _PANEL_REM)
    return plot_page(title, facts, sections, [_STEADY, f"The limits: {_LIMITS}."])


def _against(key: str, others: list[str], rows: list[Row]) -> Section:
    """Each figure against one key, with a line for each setting of the others if they are few."""
    lines: dict[str, list[Row]] = {}
    for row in sorted(rows, key=lambda row: swum(row, key)):
        lines.setdefault(_label(row, others), []).append(row)
    is_crowded = len(lines) > _MOST_LINES
    lines = {"": rows} if is_crowded else lines
    shades = sample_colorscale("viridis", [0.85 * n / len(lines) for n in range(len(lines))])
    plots = []
    for figure, title in _FIGURES.items():
        traces = []
        for shade, line in zip(shades, lines.values(), strict=True):
            trace = _scatter(line, key, figure, [key, *others], shade)
            if is_crowded:
                trace["marker"] |= _colour_scale(rows, others[0])
            traces.append(trace if is_crowded else trace | {"mode": "lines+markers"})
        plots.append(_plot(traces, key, title).update_yaxes(rangemode="tozero"))
    legend = {name: shade for name, shade in zip(lines, shades, strict=True) if name}
    return Section(f"Against {key}", plots, _PANEL_REM, legend)


def _colour_scale(rows: list[Row], key: str) -> dict[str, Any]:
    bar = {"title": {"text": key, "side": "right"}, "thickness": 10}
    return {"color": [swum(row, key) for row in rows], "colorscale": "viridis", "colorbar": bar}


def _power_against_speed(keys: Sequence[str], groups: Mapping[str, list[Row]]) -> Any:
    speed, power = list(_FIGURES)[:2]
    traces = [
        _scatter(rows, speed, power, keys, colour) | {"name": name}
        for colour, (name, rows) in zip((_GREY, _BLUE, _ORANGE), groups.items(), strict=False)
    ]
    return _plot(traces, _FIGURES[speed], _FIGURES[power]).update_layout(showlegend=True)


def _plot(traces: list[dict[str, Any]], x: str, y: str) -> Any:
    return go.Figure(traces, {"xaxis_title": x, "yaxis_title": y, "showlegend": False})


def _scatter(rows: list[Row], x: str, y: str, keys: Sequence[str], colour: str) -> dict[str, Any]:
    troubles = [trouble_of(row) for row in rows]
    symbols = ["x" if trouble else "circle" for trouble in troubles]
    texts = (f"{_label(row, keys)}; {why}" for row, why in zip(rows, troubles, strict=True))
    return {
        "x": [swum(row, x) if x in keys else row[x] for row in rows],
        "y": [row[y] for row in rows],
        "name": "",
        "cliponaxis": False,  # A cross at zero would lose its lower half.
        "mode": "markers",
        "marker": {"size": 8, "symbol": symbols, "color": colour},
        "hovertext": [text.replace("; ", "<br>") for text in texts],
    }


def _label(row: Row, keys: Sequence[str]) -> str:
    return ", ".join(f"{key} = {swum(row, key):.12g}" for key in keys)


def _cells(row: Row, keys: Sequence[str]) -> list[str]:
    figures = ("" if row[key] is None else f"{row[key]:.3f}" for key in _LISTED)
    return [*(f"{swum(row, key):.12g}" for key in keys), *figures, row["trouble"]]
