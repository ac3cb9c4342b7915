"""The page of a fit: the logs beside the simulation, before and after, and the values."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from eelbot.sim.world.guided_body import ROW_S
from eelbot.web.plots import BLUE, GREY, ORANGE, Figure, Listing, Section, curve, figure, plot_page

from .channels import Channel
from .dive import BLOCK_S, blocks_of, is_held_out
from .fitting import Outcome

TITLES = {
    "speed_m_s": "Speed (m/s)",
    "electrical_power_w": "Electrical power (W)",
    "motor_current_a": "Motor current (A)",
    "motor_voltage_v": "Motor voltage (V)",
    "battery_v": "Battery (V)",
    "sinking_m_s": "Sinking (m/s)",
    "yaw_rate_deg_s": "Yaw rate (°/s)",
    "pitch_deg": "Pitch (°)",
    "roll_deg": "Roll (°)",
    "track_m_s": "Track, northward (m/s)",
}
_COLOURS = {"Logged": GREY, "Before": ORANGE, "After": BLUE}
_REMARKS = (
    "Shaded times were not fitted, and the errors in the table are over those alone.",
    "The simulated cranks follow the logged ones. The time axis joins the swims of all logs. "
    "Current and voltage are drawn for the motor that works hardest.",
    "An interval holds the true value 95 % of the time, if the model's form is right.",
)


def fit_page(outcome: Outcome, summary: Mapping[str, Any]) -> bytes:
    names = [name for name in TITLES if name in outcome.after]
    errors = [
        [TITLES[name], *(f"{summary['errors'][name][when]:.3g}" for when in ("before", "after"))]
        for name in names
        if name in summary["errors"]
    ]
    values = [
        [
            key,
            *(f"{one[column]:.4g}" for column in ("start", "value", "low", "high")),
            one["would_tell"] or "",
        ]
        for key, one in summary["values"].items()
    ]
    facts = {"Logs": ", ".join(summary["logs"]), "Swimming used": f"{summary['used_s']:.0f} s"}
    if summary["bumped_s"]:
        facts["Of that, left out for bumps"] = f"{summary['bumped_s']:.0f} s"
    if track := summary["track"]:
        facts["Camera's clock, ahead by"] = f"{track['clock_offset_s']:.2f} s"
        facts["Its axes, turned by"] = (
            f"{track['rotation_deg']:g}°" + ", mirrored" * track["is_mirrored"]
        )
    plots = [_plot(name, outcome.before[name], outcome.after[name]) for name in names]
    headings = ["Key", "Start", "Fitted", "From", "To", "Left alone; this would tell"]
    return plot_page(
        "Fit of the robot file",
        facts,
        [Section("Logged and simulated", plots, 17, _COLOURS)],
        *_REMARKS,
        best=Listing("Rms error where it was not fitted", ["", "Before", "After"], errors),
        all_rows=Listing("Values", headings, values),
    )


def _plot(name: str, before: Channel, after: Channel) -> Figure:
    is_shown = np.ones(len(after.rows), np.bool_)
    if after.groups is not None:
        is_shown = after.groups == np.bincount(after.groups, after.logged**2).argmax()
    elif name == "track_m_s":
        is_shown[len(is_shown) // 2 :] = False
    t_s = (ROW_S * after.rows[is_shown]).round(2)
    series = after.logged, before.simulated, after.simulated
    curves = [
        curve((t_s, values[is_shown].astype(np.float32)), "", colour, line_width=width)
        for values, colour, width in zip(series, _COLOURS.values(), (3, 1, 1), strict=True)
    ]
    shade = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "line_width": 0, "layer": "below"}
    shades = [
        shade
        | {
            "x0": BLOCK_S * block,
            "x1": BLOCK_S * (block + 1),
            "fillcolor": "rgba(128,128,128,0.15)",
        }
        for block in np.unique(blocks_of(after.rows[is_held_out(after.rows)])).tolist()
    ]
    return figure(curves, "Time (s)", TITLES[name], shapes=shades)
