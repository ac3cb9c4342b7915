"""The speed through the water: by the paddle wheel, or without one by the wave that it swims."""

from ..can.messages import Gait
from ..fixed import clamp
from ..ports import Sensors
from ..settings import HeadSettings

_MOST_MM_S = 5000
_FILTER_STEPS = 32
_STILL_MM_S = 5  # Any slower is the sensor's noise.
_TURNING_MM_S = 30  # Only so slow a robot can be changing between ahead and astern.
_LEAST_LAG_UDEG = 22_500_000  # A wave of over 16 vertebrae is no faster for being longer.
_FULL_AMPLITUDE_UDEG = 14_000_000
_GAINING_STEPS = 400  # Both assumed: the time constants of gaining speed and of losing it.
_GLIDING_STEPS = 800


class Speed:
    """`gait` is the broadcast. Call `step` every 10 ms."""

    def __init__(self, sensors: Sensors, gait: Gait, settings: HeadSettings) -> None:
        self.mm_s = 0  # negative astern
        self._sensors = sensors
        self._gait = gait
        self._settings = settings
        self._filtered_um_s = 0
        self._ahead = 1

    def stride_mm(self) -> int:
        """How far a stroke should take it."""
        settings, lag_udeg = self._settings, max(self._gait.lag_udeg, _LEAST_LAG_UDEG)
        wavelength_mm = settings.spine_mm // settings.vertebrae * 360_000 // (lag_udeg // 1000)
        return wavelength_mm * settings.slip_milli // 1000

    def predicted_mm_s(self) -> int:
        """What the wave should give in time, ahead or astern."""
        gait = self._gait
        full_mm_s = clamp(self.stride_mm() * abs(gait.frequency_udeg_per_ms) // 360_000, _MOST_MM_S)
        return full_mm_s * min(gait.amplitude_udeg, _FULL_AMPLITUDE_UDEG) // _FULL_AMPLITUDE_UDEG

    def step(self, is_swimming: bool) -> None:
        frequency = self._gait.frequency_udeg_per_ms * is_swimming
        if self._settings.has_paddle:
            reading_mm_s, steps = clamp(self._sensors.speed_mm_s, _MOST_MM_S), _FILTER_STEPS
        else:
            reading_mm_s = self.predicted_mm_s() * (frequency * self._ahead > 0)
            steps = _GAINING_STEPS if reading_mm_s else _GLIDING_STEPS
        self._filtered_um_s += (1000 * reading_mm_s - self._filtered_um_s) // steps
        # A paddle wheel cannot tell astern from ahead.
        size_mm_s = abs(self._filtered_um_s) // 1000
        if size_mm_s < _TURNING_MM_S:
            self._ahead = -1 if frequency < 0 else 1
        self.mm_s = self._ahead * size_mm_s if size_mm_s > _STILL_MM_S else 0
