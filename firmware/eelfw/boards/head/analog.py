"""The battery's current, and the hull's pressure if a sensor is fitted."""

from ...core.ports import Sensors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Analog:
    def __init__(self, sensors: Sensors, hull_range_kpa: float, hull_zero_share: float) -> None:
        self._sensors = sensors
        self._span_pa = round(1000 * hull_range_kpa)
        self._zero_pa = round(self._span_pa * hull_zero_share)
        self.read_battery: Any = None
        self.read_hull: Any = None  # stays None if no sensor is fitted

    def measure(self) -> None:
        """For the tick: MicroPython's ADC must not be used from two interrupt levels."""
        self._sensors.battery_adc = int(self.read_battery())
        if self.read_hull is not None:
            self._sensors.hull_pa = (int(self.read_hull()) * self._span_pa >> 16) - self._zero_pa
