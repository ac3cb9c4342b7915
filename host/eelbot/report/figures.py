"""A run's summary in words and rounded numbers. Any key may be missing or None."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

_UNKNOWN = "\N{EN DASH}"
_TROUBLES = (
    ("faults", "Fault", "bad"),
    ("refusals", "Refused", "warn"),
    ("warnings", "Warning", "warn"),
)
_MOST_TROUBLES = 4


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


class Trouble(NamedTuple):
    label: str
    tone: str
    name: str
    detail: str


class Verdict(NamedTuple):
    text: str
    tone: str  # a CSS class: good, warn or bad


def headline_figures(summary: Mapping[str, Any]) -> list[Figure]:
    def number(key: str, decimals: int, scale: float = 1) -> str:
        return fixed(summary.get(key), decimals, scale)

    loads = f"{number('bus1_load', 1, 100)} / {number('bus2_load', 1, 100)}"
    at_cranks = f"mean; {number('mechanical_power_w', 1)} W mechanical"
    from_battery = f"at {number('battery_power_w', 1)} W in all"
    return [
        Figure("Speed", number("speed_m_s", 2), "m/s", "last quarter"),
        Figure("Distance", number("distance_m", 1), "m", f"in {number('duration_s', 1)} s"),
        Figure("Tracking error", number("tracking_rms_deg", 2), "deg rms", "worst motor"),
        Figure("Clock error", number("sync_error_ms", 3), "ms", "worst node"),
        Figure("Motor power", number("electrical_power_w", 1), "W", at_cranks),
        Figure("Endurance", number("endurance_min", 0), "min", from_battery),
        Figure("Bus load", loads, "%", "bus 1 / bus 2"),
        Figure("Final state", summary.get("final_state") or _UNKNOWN, "", _fault_count(summary)),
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


def troubles(summary: Mapping[str, Any]) -> list[Trouble]:
    """The first few faults, refusals and warnings, and how many more there are of each."""
    found = []
    for key, label, tone in _TROUBLES:
        rows = summary.get(key) or ()
        for row in rows[:_MOST_TROUBLES]:
            action = f"{row['action']}: " if "action" in row else ""
            motor = f", vertebra {row['vertebra']} motor {row['motor']}," if "motor" in row else ""
            detail = f"from {_plain(row.get('source'))}{motor} at {fixed(row.get('t_s'), 2)} s"
            found.append(Trouble(label, tone, action + _plain(row.get("name")), detail))
        if more := len(rows[_MOST_TROUBLES:]):
            found.append(Trouble("", tone, "", f"and {_counted(more, key)} more"))
    return found


def verdicts(summary: Mapping[str, Any]) -> list[Verdict]:
    found = []
    if summary.get("interrupted"):
        found.append(Verdict("Interrupted before the end", "warn"))
    for key, _, tone in _TROUBLES:
        if summary.get(key):
            found.append(Verdict(_counted(len(summary[key]), key), tone))
    rows = expectations(summary)
    if missed := sum(not row.is_met for row in rows):
        found.append(Verdict(f"Failed: {missed} of {len(rows)} expectations missed", "bad"))
    elif rows and not summary.get("interrupted"):
        found.append(Verdict(f"Passed: {len(rows)} of {len(rows)} expectations met", "good"))
    return found


def fixed(value: object, decimals: int, scale: float = 1) -> str:
    if not isinstance(value, Real) or not math.isfinite(value):
        return _UNKNOWN
    return f"{float(value) * scale:z.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def _fault_count(summary: Mapping[str, Any]) -> str:
    faults = summary.get("faults")
    return "" if faults is None else _counted(len(faults), "faults")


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
