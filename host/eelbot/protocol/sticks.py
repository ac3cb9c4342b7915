"""Columns of the operator's signals, under the names that a scenario gives the sticks."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Columns = Mapping[str, NDArray[Any]]


def shape(signals: Columns) -> Columns:
    """The gait in a broadcast or in the operator's frame, under a scenario's names."""
    with np.errstate(divide="ignore"):
        wavelength = 360 / signals["lag"]
    return {
        "frequency_hz": signals["frequency"],
        "amplitude_deg": signals["amplitude"],
        "taper": signals["taper"],
        "wavelength_vertebrae": wavelength,
        **{f"{name}_deg": signals[name] for name in ("yaw_bend", "pitch_bend", "twist")},
    }


def steered(signals: Columns) -> Columns:
    """Likewise the operator's steering. A hold that is off is -1, which `stick` makes None."""
    return {
        "fin_pitch_deg": signals["fin_pitch"],
        "fin_roll_deg": signals["fin_roll"],
        "heading_deg": np.where(signals["holds_heading"], signals["heading"], -1),
        "depth_m": np.where(signals["holds_depth"], signals["depth"], -1),
    }


def stick(key: str, value: float | None) -> float | None:
    is_off = value is None or (key in ("heading_deg", "depth_m") and value < 0)
    return None if is_off or value is None else round(value, 6)
