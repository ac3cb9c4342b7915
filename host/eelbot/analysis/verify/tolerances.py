"""The table of how far a real robot's log may differ from the simulation and still agree."""

from dataclasses import dataclass, replace
from typing import TypeVar

from eelbot.logs.trace import Series

WINDOW_S = 3.0  # of an rms
SENSOR_WINDOW_S = 6.0  # of a mean; up to twice this, so that equal windows fill a swim
_Values = TypeVar("_Values", float, Series)


@dataclass(frozen=True)
class Tolerance:
    """A fixed amount, plus a share of the simulated value."""

    name: str
    meaning: str
    amount: float
    unit: str
    share: float = 0.0

    def allowed(self, simulated: _Values) -> _Values:
        return self.amount + self.share * abs(simulated)

    def describe(self) -> str:
        share = f" + {100 * self.share:g} %" * bool(self.share)
        return f"{f'{self.amount:g} {self.unit}{share}':<16} {self.meaning}"


_RMS = f"rms over {WINDOW_S:g} s"
_MEAN = f"mean over {SENSOR_WINDOW_S:g} s or more"
_TABLE = (
    Tolerance("delay", "when a state, a fault or the broadcast changes", 0.1, "s"),
    Tolerance("lead", "when a crank or a fin is at an angle", 0.02, "s"),
    Tolerance("angle", "each angle; the share is of the tracking error", 1.0, "deg", 0.5),
    Tolerance("error", f"tracking error, {_RMS}", 0.1, "deg", 0.5),
    Tolerance("current", f"current, {_RMS}", 0.008, "A", 0.15),
    Tolerance("voltage", f"voltage, {_RMS}", 1.0, "V", 0.15),
    Tolerance("error_sample", "each tracking error", 1.0, "deg", 0.5),
    Tolerance("current_sample", "each current", 0.2, "A", 0.5),
    Tolerance("voltage_sample", "each voltage", 20.0, "V", 0.25),
    Tolerance("speed", f"speed, {_MEAN}", 0.001, "m/s", 0.1),
    Tolerance("sinking", f"change of depth, {_MEAN}", 0.03, "m/s", 0.25),
    Tolerance("turning", f"change of heading, {_MEAN}", 2.0, "deg/s", 0.25),
    Tolerance("swing", "yaw rate, rms about its mean", 1.0, "deg/s", 0.2),
    Tolerance("tilt", f"pitch and roll, {_MEAN}", 5.0, "deg", 0.25),
    Tolerance("battery", f"the battery's current, {_MEAN}", 0.05, "A", 0.15),
)

Tolerances = dict[str, Tolerance]


def scaled(scale: float) -> Tolerances:
    return {
        row.name: replace(
            row, amount=round(scale * row.amount, 9), share=round(scale * row.share, 9)
        )
        for row in _TABLE
    }
