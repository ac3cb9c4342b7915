"""The words and numbers that differ when a run was rebuilt from its frames."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from . import figures
from .figures import Figure, fixed
from .problems import measured_span

_GAIT = {
    "frequency_hz": ("frequency", " Hz"),
    "amplitude_deg": ("amplitude", " deg"),
    "taper": ("taper", ""),
    "wavelength_vertebrae": ("wavelength", " vertebrae"),
    "yaw_bend_deg": ("yaw bend", " deg"),
    "pitch_bend_deg": ("pitch bend", " deg"),
    "twist_deg": ("twist", " deg"),
}


class Setting(NamedTuple):
    label: str
    text: str
    is_varied: bool


def is_rebuilt(summary: Mapping[str, Any]) -> bool:
    return summary.get("source") == "frames"


def headline_figures(summary: Mapping[str, Any]) -> list[Figure]:
    """A pass has one speed, and frames cannot tell the clocks' error but do tell the energy."""

    def number(key: str, decimals: int) -> str:
        return fixed(summary[key], decimals)

    start_s = summary["start_s"]
    span = f"from {fixed(start_s, 1)} to {fixed(start_s + summary['duration_s'], 1)} s"
    if "heard" in (measured := measured_span(summary)):
        span = measured
    _, _, tracking, _, power, *rest = figures.headline_figures(summary)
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


def gait_settings(summary: Mapping[str, Any]) -> list[Setting]:
    if not (gait := summary.get("gait")):
        return []
    settings = []
    for key, (label, unit) in _GAIT.items():
        median, least, most = (_short(gait[key][name]) for name in ("median", "least", "most"))
        varied = f" (varied: {least} to {most})" if key in gait["varied"] else ""
        settings.append(Setting(label, median + unit + varied, bool(varied)))
    if gait["running_share"] < 0.99:
        share = fixed(gait["running_share"], 0, 100)
        settings.append(Setting("swimming", f"{share} % of the time", True))
    return settings


def _short(value: float | None) -> str:
    """None is the wavelength of a wave with no lag."""
    return "infinite" if value is None else f"{value:.4g}"
