"""The head's alarms from its own sensors: leak, battery, hull pressure, depth and compass.

`step` runs every 10 ms. To add an alarm, see CONTRIBUTING.md.
"""

from ..can import codes
from ..ports import Io, Sensors
from ..settings import HeadSettings
from .battery import Battery
from .compass import Compass
from .condition import Condition
from .depth import Depth

_WORSE_PA = 3000


class Conditions:
    def __init__(self, io: Io, sensors: Sensors, settings: HeadSettings) -> None:
        self.leak = Condition(50, codes.FAULT_LEAK)  # in the head
        self.hull_pressure = Condition(100, codes.FAULT_HULL_PRESSURE, _WORSE_PA)
        self.battery = Battery(sensors, settings)
        self.compass = Compass(sensors)
        self.depth = depth = Depth(sensors, settings, self.compass.stuck)
        # Those that stop the robot, the most urgent first.
        self.stopping = (
            self.leak,
            self.battery.flat,
            self.hull_pressure,
            depth.too_deep,
            depth.unknown,
        )
        self._io = io
        self._sensors = sensors
        self._settings = settings

    def is_stopping(self) -> bool:
        return any(condition.is_present for condition in self.stopping)

    def step(self, supply_mv: int, is_moving: bool, is_astern: bool, has_course: bool) -> None:
        sensors, limits, hull = self._sensors, self._settings, self.hull_pressure
        self.leak.observe(self._io.is_wet)
        hull.level = max(
            limits.hull_low_pa - sensors.hull_pa, sensors.hull_pa - limits.hull_high_pa
        )
        hull.observe(sensors.has_hull_sensor and hull.level > 0)
        self.battery.step(supply_mv)
        self.compass.step(is_moving, has_course)
        self.depth.step(is_moving, is_astern)
