"""Water speed from a paddle wheel's pulses. It cannot tell astern from ahead."""

from ...core.ports import Sensors
from ...core.timebase import TICKS_WRAP_US

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_BOUNCE_US = 1000
_STILL_US = 2_000_000


class Paddle:
    def __init__(self, sensors: Sensors, m_per_pulse: float) -> None:
        self._sensors = sensors
        self._um_per_pulse = round(1_000_000 * m_per_pulse)
        self._is_turning = False
        self._last_us = 0
        self._period_us = _STILL_US
        self.ticks_us: Any = None

    def on_pulse(self) -> None:
        """For the pin's interrupt. The tick can interrupt that, so the flag is set last."""
        now_us = int(self.ticks_us())
        period_us = (now_us - self._last_us) % TICKS_WRAP_US if self._is_turning else _STILL_US
        if period_us > _BOUNCE_US:
            self._last_us = now_us
            self._period_us = period_us
            self._is_turning = True

    def measure(self, now_us: int) -> None:
        since_us = (now_us - self._last_us) % TICKS_WRAP_US
        if since_us > _STILL_US:  # Otherwise the clock's wrap would bring that pulse back.
            self._is_turning = False
        period_us = max(self._period_us, since_us)
        is_known = self._is_turning and period_us < _STILL_US
        self._sensors.speed_mm_s = self._um_per_pulse * 1000 // period_us if is_known else 0
