"""The pages of `eel sweep` and `eel tune`: plots and tables of the runs."""

from collections.abc import Mapping, Sequence
from typing import Any

from eelbot.web import plots
from eelbot.web.plots import BLUE, GREY, ORANGE, Curve, Figure, Listing, Section, curve, plot_page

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
        *(_STEADY, _SOUND, _SWUM),
        best=Listing("The best sound runs", ["", *best], side_by_side[:-1]) if best else None,
        all_rows=Listing("All runs", headings, [_cells(row, keys) for row in rows]),
    )


def search_page(goal: Goal, keys: Sequence[str], tried: list[Row], best: Row | None) -> bytes:
    groups = {
        "Past the limits": [row for row in tried if not is_within_limits(row)],
        "Within the limits": [row for row in tried if is_within_limits(row)],
        "Chosen": [best] if best else [],
    }
    scatter = _power_against_speed(keys, groups)
    scatter.update_traces(marker={"size": 16, "symbol": "star"}, selector={"name": "Chosen"})
    if goal.speed_m_s:
        scatter.add_vline(goal.speed_m_s, line={"dash": "dot", "color": GREY})
    runs = list(range(1, len(tried) + 1))
    dots = {
        key: curve((runs, [row[key] for row in tried]), "", BLUE, mode="markers") for key in keys
    }
    course = [plots.figure([dots[key] | {"marker_size": 4}], "Run", key) for key in keys]
    facts = {key: f"{best[key]:g}" for key in keys} if best else {"Result": "no gait found"}
    facts |= {name: f"{best[key] or 0:.3g}" for key, name in _FIGURES.items()} if best else {}
    sections = [
        Section("Power against speed", [scatter]),
        Section("The search", course, _PANEL_REM),
    ]
    return plot_page(goal.title, facts, sections, _STEADY, f"The limits: {_LIMITS}.")


def _against(key: str, others: list[str], rows: list[Row]) -> Section:
    """Each figure against one key, with a line for each combination of the others, if few."""
    lines: dict[str, list[Row]] = {}
    for row in sorted(rows, key=lambda row: swum(row, key)):
        lines.setdefault(_label(row, others), []).append(row)
    style: dict[str, Any] = {"mode": "lines+markers"}
    if len(lines) > _MOST_LINES:  # Then they are dots, coloured by the first of the other keys.
        lines = {"": rows}
        style = {
            "marker_color": [swum(row, others[0]) for row in rows],
            "marker_colorscale": "viridis",
        }
        style["marker_colorbar"] = {"title": {"text": others[0], "side": "right"}, "thickness": 10}
    colours, figures = dict(zip(lines, plots.shades(len(lines)), strict=True)), []
    for y, title in _FIGURES.items():
        curves = (_scatter(lines[name], key, y, [key, *others], colours[name]) for name in lines)
        styled = (one | style for one in curves)
        figures.append(plots.figure(styled, key, title, yaxis_rangemode="tozero"))
    return Section(f"Against {key}", figures, _PANEL_REM, colours if any(lines) else {})


def _power_against_speed(keys: Sequence[str], groups: Mapping[str, list[Row]]) -> Figure:
    speed, power = list(_FIGURES)[:2]
    curves = [
        _scatter(rows, speed, power, keys, colour) | {"name": name, "showlegend": True}
        for colour, (name, rows) in zip((GREY, BLUE, ORANGE), groups.items(), strict=False)
    ]
    return plots.figure(curves, _FIGURES[speed], _FIGURES[power])


def _scatter(rows: list[Row], x: str, y: str, keys: Sequence[str], colour: str) -> Curve:
    points = [swum(row, x) if x in keys else row[x] for row in rows], [row[y] for row in rows]
    texts = (f"{_label(row, keys)}; {trouble_of(row)}" for row in rows)
    return curve(points, "", colour, mode="markers", marker_size=8) | {
        "marker_symbol": ["x" if trouble_of(row) else "circle" for row in rows],
        "cliponaxis": False,  # A cross at zero would lose its lower half.
        "hovertext": [text.replace("; ", "<br>") for text in texts],
    }


def _label(row: Row, keys: Sequence[str]) -> str:
    return ", ".join(f"{key} = {swum(row, key):.12g}" for key in keys)


def _cells(row: Row, keys: Sequence[str]) -> list[str]:
    figures = ("" if row[key] is None else f"{row[key]:.3f}" for key in _LISTED)
    return [*(f"{swum(row, key):.12g}" for key in keys), *figures, row["trouble"]]
