"""The pilot's instruments. The head swings with each stroke, so some are means over one."""

from typing import Any

import numpy as np

from eelbot.logs.history import FrameHistory
from eelbot.model.robot import Robot
from eelbot.protocol.frames import GAIT, HEAD_ATTITUDE, HEAD_BATTERY, HEAD_WATER

_STROKE_S = (1.0, 5.0)  # the shortest and the longest mean
_NOISE_S = 0.2  # for which the depth is averaged
_POWER_S = 10.0
_NAMES = (
    *("heading_deg", "course_deg", "roll_deg", "pitch_deg"),
    *("depth_m", "sink_m_s", "speed_m_s", "hull_kpa"),
    *("battery_v", "battery_a", "charge", "left_min"),
)


def readings(history: FrameHistory, robot: Robot, t_s: float) -> dict[str, Any]:
    """Each is None until it is heard, and then has a value and an age."""
    frequency_hz = abs(history.latest(GAIT, 0, t_s).get("frequency", 0))
    stroke_s = float(np.clip(1 / frequency_hz if frequency_hz else 0, *_STROKE_S))
    found = _attitude(history, t_s, stroke_s) | _water(history, t_s, stroke_s)
    found |= _battery(history, robot, t_s)
    scales = {
        "speed_m_s": robot.sensors.speed_m_per_pulse,
        "hull_kpa": robot.sensors.hull_range_kpa,
    }
    for name, scale in scales.items():  # A sensor that is not fitted reads zero.
        if not scale and name in found and not found[name]["value"]:
            del found[name]
    return dict.fromkeys(_NAMES) | found


def _attitude(history: FrameHistory, t_s: float, stroke_s: float) -> dict[str, Any]:
    if not (now := history.latest(HEAD_ATTITUDE, 0, t_s)):
        return {}
    start_s = t_s - now["age_s"] - stroke_s
    _, headings_deg = history.between(HEAD_ATTITUDE, 0, ["heading"], start_s, t_s)
    course_deg = np.unwrap(headings_deg[:, 0], period=360).mean() % 360
    angles_deg = {f"{name}_deg": now[name] for name in ("heading", "roll", "pitch")}
    return _aged(now, course_deg=course_deg, **angles_deg)


def _water(history: FrameHistory, t_s: float, stroke_s: float) -> dict[str, Any]:
    if not (now := history.latest(HEAD_WATER, 0, t_s)):
        return {}
    end_s = t_s - now["age_s"]
    times_s, values = history.between(
        HEAD_WATER, 0, ["depth", "speed"], end_s - stroke_s - _NOISE_S, t_s
    )
    depths_m, speeds_m_s = values.T
    first, last = times_s <= times_s[0] + _NOISE_S, times_s >= end_s - _NOISE_S
    apart_s = max(times_s[last].mean() - times_s[first].mean(), _NOISE_S)
    return _aged(
        now,
        depth_m=depths_m[last].mean(),
        sink_m_s=(depths_m[last].mean() - depths_m[first].mean()) / apart_s,
        speed_m_s=speeds_m_s[times_s >= end_s - stroke_s].mean(),
        hull_kpa=now["hull_pressure"],
    )


def _battery(history: FrameHistory, robot: Robot, t_s: float) -> dict[str, Any]:
    """The charge is read off the resting voltage, and the time runs to the flat-battery stop."""
    if not (now := history.latest(HEAD_BATTERY, 0, t_s)):
        return {}
    start_s, battery = t_s - now["age_s"] - _POWER_S, robot.battery
    times_s, values = history.between(HEAD_BATTERY, 0, ["voltage", "current"], start_s, t_s)
    volts, amps = values.mean(0)
    sag_v, flat_v = (
        amps * battery.resistance_ohm,
        robot.limits.cell_flat_v * battery.nominal_v / 3.7,
    )
    charges = np.linspace(0, 1, len(battery.resting_v))
    charge, flat = np.interp([volts + sag_v, flat_v + sag_v], battery.resting_v, charges)
    mean_v = np.interp(np.linspace(flat, charge), charges, battery.resting_v).mean()
    left_wh, drawn_w = max(charge - flat, 0) * battery.capacity_ah * mean_v, (volts + sag_v) * amps
    since_min = (times_s[-1] - times_s.mean()) / 60  # The means are of the window's middle.
    time_left = {"left_min": max(60 * left_wh / drawn_w - since_min, 0)} if drawn_w > 0 else {}
    return _aged(now, battery_v=volts, battery_a=amps, charge=charge, **time_left)


def _aged(latest: dict[str, Any], **values: float) -> dict[str, Any]:
    age_s = round(latest["age_s"], 2)
    return {name: {"value": round(float(one), 3), "age_s": age_s} for name, one in values.items()}
