"""A run's summary in words and rounded numbers. Any key may be missing or None."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

from .problems import measured_span

_UNKNOWN = "\N{EN DASH}"


class Figure(NamedTuple):
    label: str
    value: str
    unit: str
    note: str


class Expectation(NamedTuple):
    key: str
    expected: str
    actual: str
    is_met: bool


class Badge(NamedTuple):
    text: str
    tone: str  # a CSS class: good, warn or bad


def headline_figures(summary: Mapping[str, Any]) -> list[Figure]:
    def number(key: str, decimals: int, scale: float = 1) -> str:
        return fixed(summary.get(key), decimals, scale)

    loads = f"{number('bus1_load', 1, 100)} / {number('bus2_load', 1, 100)}"
    speed = f"last quarter; mean {number('mean_speed_m_s', 2)}"
    power = f"last quarter; mean {number('electrical_power_w', 1)}"
    from_battery = f"at the mean {number('battery_power_w', 1)} W in all"
    return [
        Figure("Speed", number("speed_m_s", 2), "m/s", speed),
        Figure("Distance", number("distance_m", 1), "m", f"in {number('duration_s', 1)} s"),
        Figure("Tracking error", number("tracking_rms_deg", 2), "deg rms", "worst motor"),
        Figure("Clock error", number("sync_error_ms", 3), "ms", "worst node"),
        Figure("Motor power", number("steady_electrical_power_w", 1), "W", power),
        Figure("Endurance", number("endurance_min", 0), "min", from_battery),
        Figure("Bus load", loads, "%", "bus 1 / bus 2"),
        _final_state(summary),
    ]


def expectations(summary: Mapping[str, Any]) -> list[Expectation]:
    """Those that were missed come first."""
    rows = [
        Expectation(
            _plain(row.get("key")),
            _wanted(row.get("expected")),
            _plain(row.get("actual")),
            bool(row.get("met")),
        )
        for row in summary.get("expect") or ()
    ]
    return sorted(rows, key=lambda row: row.is_met)


def verdicts(summary: Mapping[str, Any]) -> list[Badge]:
    found = []
    if summary.get("interrupted"):
        found.append(Badge("Interrupted before the end", "warn"))
    levels = [one["level"] for one in summary.get("problems") or ()]
    warnings = sum(
        one["count"] for one in summary.get("problems") or () if one["level"] == "warning"
    )
    counts = (
        (levels.count("fault"), "faults", "bad"),
        (len(summary.get("refusals") or ()), "refusals", "warn"),
        (warnings, "warnings", "warn"),
    )
    found += [Badge(_counted(count, plural), tone) for count, plural, tone in counts if count]
    if unheard_s := summary.get("unheard_s"):
        found.append(Badge(f"Head not heard for {unheard_s:.1f} s", "warn"))
    rows = expectations(summary)
    if missed := sum(not row.is_met for row in rows):
        found.append(Badge(f"Failed: {missed} of {len(rows)} expectations missed", "bad"))
    elif rows and not summary.get("interrupted"):
        found.append(Badge(f"Passed: {len(rows)} of {len(rows)} expectations met", "good"))
    return found


def fixed(value: object, decimals: int, scale: float = 1) -> str:
    if not isinstance(value, Real) or not math.isfinite(value):
        return _UNKNOWN
    return f"{float(value) * scale:z.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def _final_state(summary: Mapping[str, Any]) -> Figure:
    at_end = summary.get("final_state")
    state, note = summary.get("last_state", at_end), ""
    if (problems := summary.get("problems")) is not None:
        note = _counted(sum(one["level"] == "fault" for one in problems), "faults")
        note += " while heard" * bool(summary.get("unheard_s"))
        state = state or "unknown"
    if at_end and state != at_end:
        note += f"; {at_end} until the run's disarm"
    return Figure("Final state", state or _UNKNOWN, "", note)


def _counted(count: int, plural: str) -> str:
    return f"1 {plural[:-1]}" if count == 1 else f"{count or 'no'} {plural}"


def _wanted(expected: object) -> str:
    match expected:
        case [Real() as low, Real() as high]:
            return f"{_plain(low)} to {_plain(high)}"
    return _plain(expected)


def _plain(value: object) -> str:
    match value:
        case None:
            return _UNKNOWN
        case []:
            return "none"
        case bool():
            return str(value).lower()
        case float() | int():
            return f"{value:z.5g}".replace("-", "\N{MINUS SIGN}")
    return str(value)


_GAIT = {
    "frequency_hz": ("frequency", " Hz"),
    "amplitude_deg": ("amplitude", " deg"),
    "taper": ("taper", ""),
    "wavelength_vertebrae": ("wavelength", " vertebrae"),
    "yaw_bend_deg": ("yaw bend", " deg"),
    "pitch_bend_deg": ("pitch bend", " deg"),
    "twist_deg": ("twist", " deg"),
}


class GaitSetting(NamedTuple):
    label: str
    text: str
    is_varied: bool


def is_rebuilt(summary: Mapping[str, Any]) -> bool:
    return summary.get("source") == "frames"


def rebuilt_figures(summary: Mapping[str, Any]) -> list[Figure]:
    """A pass has one speed, and frames cannot tell the clocks' error but do tell the energy."""

    def number(key: str, decimals: int) -> str:
        return fixed(summary[key], decimals)

    start_s = summary["start_s"]
    span = f"from {fixed(start_s, 1)} to {fixed(start_s + summary['duration_s'], 1)} s"
    if "heard" in (measured := measured_span(summary)):
        span = measured
    _, _, tracking, _, power, *rest = headline_figures(summary)
    late = f"mean; {number('speed_m_s', 2)} in the last quarter"
    if summary["speed_m_s"] is None:
        late = "mean"
    at_cranks = f"mean; about {number('mechanical_power_w', 1)} W mechanical"
    return [
        Figure("Speed, estimated", number("mean_speed_m_s", 2), "m/s", late),
        Figure("Distance, estimated", number("distance_m", 1), "m", span),
        tracking,
        power._replace(value=number("electrical_power_w", 1), note=at_cranks),
        Figure("Energy", number("energy_wh", 3), "Wh", "from the battery"),
        *rest,
    ]


def gait_settings(summary: Mapping[str, Any]) -> list[GaitSetting]:
    if not (gait := summary.get("gait")):
        return []
    settings = []
    for key, (label, unit) in _GAIT.items():
        median, least, most = (_short(gait[key][name]) for name in ("median", "least", "most"))
        varied = f" (varied: {least} to {most})" if key in gait["varied"] else ""
        settings.append(GaitSetting(label, median + unit + varied, bool(varied)))
    if gait["running_share"] < 0.99:
        share = fixed(gait["running_share"], 0, 100)
        settings.append(GaitSetting("swimming", f"{share} % of the time", True))
    return settings


def _short(value: float | None) -> str:
    """None is the wavelength of a wave with no lag."""
    return "infinite" if value is None else f"{value:.4g}"
