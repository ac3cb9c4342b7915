"""Fill in the head's frames about what it measures: attitude, water, fins and battery."""

from ..can.messages import HeadAttitude, HeadBattery, HeadFins, HeadWater
from ..drive.probe import Probe
from ..ports import Sensors
from .conditions import Conditions
from .fins import Fins


class Telemetry:
    def __init__(
        self,
        sensors: Sensors,
        conditions: Conditions,
        fins: Fins,
        probe: Probe,
    ) -> None:
        self.sensors = sensors
        self._conditions = conditions
        self._fins = fins
        self._probe = probe
        self._attitude = HeadAttitude()
        self._water = HeadWater()
        self._fin_report = HeadFins()
        self._battery = HeadBattery()

    def supply_mv(self) -> int:
        return self._fins.port.motor.supply_mv

    def sample_attitude(self, sample_ms: int) -> HeadAttitude:
        report, sensors = self._attitude, self.sensors
        report.sample_ms = sample_ms
        report.roll_udeg = sensors.roll_udeg
        report.pitch_udeg = sensors.pitch_udeg
        report.heading_udeg = self._conditions.compass.heading_udeg()
        report.yaw_rate_mdeg_s = sensors.yaw_rate_mdeg_s
        return report

    def sample_water(self, sample_ms: int) -> HeadWater:
        report = self._water
        report.sample_ms = sample_ms
        report.depth_mm = self._conditions.depth.reading_mm()
        report.speed_mm_s = self.sensors.speed_mm_s
        report.hull_pressure_pa = self.sensors.hull_pa
        return report

    def sample_fins(self, sample_ms: int) -> HeadFins:
        report, fins = self._fin_report, self._fins
        report.sample_ms = sample_ms
        report.port_udeg = fins.port.motor.angle_udeg
        report.starboard_udeg = fins.starboard.motor.angle_udeg
        report.port_current_ma = fins.port.motor.current_ma
        report.starboard_current_ma = fins.starboard.motor.current_ma
        report.drive = fins.drive or self._probe.drive
        report.homed = fins.health.homed
        return report

    def sample_battery(self, sample_ms: int) -> HeadBattery:
        report = self._battery
        report.sample_ms = sample_ms
        report.voltage_mv = self.supply_mv()
        report.current_ma = self._conditions.battery.current_ma()
        return report
