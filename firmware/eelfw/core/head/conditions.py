"""What the head's own sensors say is wrong. `step` runs every 10 ms."""

from ..can import codes
from ..ports import Io, Sensors
from ..settings import HeadSettings

_STEP_MS = 10
_CELL_MV = 3700


class Condition:
    """It begins, and ends, only once the readings have said so for `settle_ms` on end."""

    def __init__(self, settle_ms: int, fault: int = codes.FAULT_NONE) -> None:
        self.is_present = False
        self.fault = fault
        self._settle_ms = settle_ms
        self._contrary_ms = 0

    def observe(self, is_so: bool) -> None:
        self._contrary_ms = 0 if is_so == self.is_present else self._contrary_ms + _STEP_MS
        if self._contrary_ms == self._settle_ms:
            self._contrary_ms, self.is_present = 0, is_so

    def observe_stuck(self, is_same: bool) -> None:
        if not is_same:  # One change proves a sensor alive.
            self.is_present = False
        self.observe(is_same)


class Conditions:
    def __init__(self, io: Io, sensors: Sensors, settings: HeadSettings) -> None:
        self.leak = Condition(50, codes.FAULT_LEAK)
        # This takes longer than a low battery, so that the warning comes first.
        self.battery_flat = Condition(300, codes.FAULT_BATTERY_FLAT)
        self.hull_pressure = Condition(100, codes.FAULT_HULL_PRESSURE)
        self.too_deep = Condition(100, codes.FAULT_TOO_DEEP)
        self.battery_low = Condition(100)
        self.depth_stuck = Condition(500)  # A live sensor's noise never repeats for that long.
        self.heading_stuck = Condition(500)
        # Those that stop the robot, the most urgent first.
        self.stopping = self.leak, self.battery_flat, self.hull_pressure, self.too_deep
        self._io = io
        self._sensors = sensors
        self._settings = settings
        self._last_depth_mm = 0
        self._last_heading_udeg = 0

    def depth_mm(self) -> int:
        return self._sensors.depth_mm - self._settings.depth_zero_mm

    def stopping_bits(self) -> int:
        """A bit for each of `stopping` that is present."""
        bits = 0
        for place, condition in enumerate(self.stopping):
            bits |= condition.is_present << place
        return bits

    def step(self, supply_mv: int, is_node_wet: bool) -> None:
        sensors, limits = self._sensors, self._settings
        self.leak.observe(self._io.is_wet or is_node_wet)
        is_low = supply_mv < self._pack_mv(limits.cell_warn_mv)
        is_flat = supply_mv < self._pack_mv(limits.cell_flat_mv)
        self.battery_low.observe(is_low)
        # A flat pack recovers at rest, only to sag again as soon as the robot swims.
        self.battery_flat.observe(is_low if self.battery_flat.is_present else is_flat)
        is_in_range = limits.hull_low_pa <= sensors.hull_pa <= limits.hull_high_pa
        self.hull_pressure.observe(sensors.has_hull_sensor and not is_in_range)
        self.too_deep.observe(self.depth_mm() > limits.depth_limit_mm)
        self.depth_stuck.observe_stuck(sensors.depth_mm == self._last_depth_mm)
        self.heading_stuck.observe_stuck(sensors.heading_udeg == self._last_heading_udeg)
        self._last_depth_mm, self._last_heading_udeg = sensors.depth_mm, sensors.heading_udeg

    def _pack_mv(self, cell_mv: int) -> int:
        return cell_mv * self._settings.battery_nominal_mv // _CELL_MV
