"""The gaits on the console's buttons, and the reach of its sliders."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from eelbot.common.errors import InputError
from eelbot.model.robot import Robot
from eelbot.model.scenario import load_scenario
from eelbot.protocol.frames import OPERATOR_GAIT
from eelbot.protocol.sticks import Sticks

from ..messages import GaitSliders

_SHORTEST_WAVE = 4  # vertebrae
_LONGEST_BODY = 12  # A longer robot swims more waves: one of its length would stall the motors.
# Frequency in Hz, amplitude in degrees, taper, and the wavelength as a share of the body.
_BUILT_IN = {
    "Cruise": (0.5, 14, 2 / 7, 1),
    "Gentle": (0.3, 14, 2 / 7, 1),
    "Living eel": (0.3, 15.5, 3 / 7, 1.25),
    "Fast": (0.55, 15, 2 / 7, 1),
}


def read_preset(path: Path) -> GaitSliders:
    """The last gait with which a scenario swims."""
    sticks, gait = Sticks(), None
    for command in sorted(load_scenario(path).at, key=lambda command: command.t_s):
        sticks = dataclasses.replace(sticks, **command.sticks())
        if sticks.frequency_hz and sticks.amplitude_deg:
            values = {key: getattr(sticks, key) for key in GaitSliders.model_fields}
            top_hz = OPERATOR_GAIT.signal("frequency").maximum
            gait = GaitSliders(**values | {"frequency_hz": min(abs(sticks.frequency_hz), top_hz)})
    if not gait:
        raise InputError(f"{path}: has no gait: no [[at]] sets both frequency_hz and amplitude_deg")
    return gait


def gait_controls(robot: Robot, own: Mapping[str, GaitSliders]) -> dict[str, Any]:
    """The user's own presets come first, so the console starts with one of those."""
    gaits = dict(own)
    for name, (frequency_hz, amplitude_deg, taper, share) in _BUILT_IN.items():
        wavelength = max(share * min(robot.vertebrae, _LONGEST_BODY), _SHORTEST_WAVE)
        values = (frequency_hz, amplitude_deg, taper, wavelength)
        gaits.setdefault(
            name, GaitSliders(**dict(zip(GaitSliders.model_fields, values, strict=True)))
        )
    longest = max(3 * robot.vertebrae, *(gait.wavelength_vertebrae for gait in gaits.values()))
    ranges = {"wavelength_vertebrae": {"min": _SHORTEST_WAVE, "max": longest, "step": 0.5}}
    for key in ("frequency_hz", "amplitude_deg", "taper"):
        signal = OPERATOR_GAIT.signal(key.split("_")[0])
        ranges[key] = {"min": 0, "max": signal.maximum, "step": signal.step}
    presets = [{"name": name, "gait": gait.model_dump()} for name, gait in gaits.items()]
    return {"presets": presets, "ranges": ranges}
