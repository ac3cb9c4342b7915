"""The laws of the heading and depth holds, in millidegrees.

The robot steers only as fast as it swims, so the integrals grow by the stroke, not by the second.
They grow only while the error is not shrinking: they are there for a bias, such as a dead wrist
or a heavy robot, and would only overshoot a plain change of course. `ahead` is 1, or -1 astern.
"""

from ..fixed import clamp
from ..viper import const
from .stroke import SAMPLES, wrap_mdeg

_MOST_CURL_MDEG = const(170_000)  # of the whole body
_MOST_DEPTH_ERROR_MM = const(5000)
_MOST_PITCH_ERROR_MDEG = const(45_000)
_MOST_PITCH_BEND_MDEG = const(2000)  # the body's pitch is a very strong rudder


class HeadingHold:
    def __init__(self, settings: "dict[str, int]") -> None:
        self.bend_mdeg = 0
        self.trim_mdeg = 0
        self._last_error_mdeg = 0
        self.configure(settings)

    def configure(self, settings: "dict[str, int]") -> None:
        self._kp_milli = settings["heading_kp_milli"]
        self._ki_milli = settings["heading_ki_milli"]
        self._most_mdeg = min(settings["most_bend_mdeg"], _MOST_CURL_MDEG // settings["vertebrae"])

    def step(self, wanted_mdeg: int, mean_mdeg: int, ahead: int, is_new_sample: bool) -> None:
        error_mdeg = wrap_mdeg(wanted_mdeg - mean_mdeg)
        if is_new_sample:
            if abs(error_mdeg) >= abs(self._last_error_mdeg):
                growth = ahead * error_mdeg * self._ki_milli // (1000 * SAMPLES)
                self.trim_mdeg = clamp(self.trim_mdeg + growth, self._most_mdeg)
            self._last_error_mdeg = error_mdeg
        turn_mdeg = ahead * error_mdeg * self._kp_milli // 1000
        self.bend_mdeg = clamp(self.trim_mdeg + turn_mdeg, self._most_mdeg)


class DepthHold:
    """Depth sets the pitch to swim at; the fins and the body's pitch bend then hold that."""

    def __init__(self, settings: "dict[str, int]") -> None:
        self.fins_mdeg = 0
        self.bend_mdeg = 0
        self.trim_mdeg = 0
        self._last_error_mm = 0
        self.configure(settings)

    def configure(self, settings: "dict[str, int]") -> None:
        self._kp_mdeg_per_m = settings["depth_kp_mdeg_per_m"]
        self._ki_mdeg_per_m = settings["depth_ki_mdeg_per_m"]
        self._most_mdeg = settings["most_pitch_mdeg"]
        self._to_fins_milli = settings["pitch_to_fins_milli"]
        self._to_bend_milli = settings["pitch_to_bend_milli"] * 12 // settings["vertebrae"]

    def step(self, too_deep_mm: int, pitch_mdeg: int, ahead: int, is_new_stroke: bool) -> None:
        error_mm = clamp(too_deep_mm, _MOST_DEPTH_ERROR_MM)
        if is_new_stroke:
            if 4 * abs(error_mm) >= 3 * abs(self._last_error_mm):
                growth = clamp(error_mm, 500) * self._ki_mdeg_per_m // 1000
                self.trim_mdeg = clamp(self.trim_mdeg + growth, self._most_mdeg)
            self._last_error_mm = error_mm
        climb_mdeg = clamp(self.trim_mdeg + error_mm * self._kp_mdeg_per_m // 1000, self._most_mdeg)
        # Astern both surfaces work the other way, and too slowly for the pitch to need a loop.
        short_mdeg = clamp(
            climb_mdeg - pitch_mdeg if ahead > 0 else -climb_mdeg, _MOST_PITCH_ERROR_MDEG
        )
        self.fins_mdeg = short_mdeg * self._to_fins_milli // 1000
        self.bend_mdeg = clamp(short_mdeg * self._to_bend_milli // 1000, _MOST_PITCH_BEND_MDEG)
