"""The head's own frames. Each goes up the link and out on bus 2, for an adapter there."""

from .. import frames
from ..board import Io, Sensors
from ..health import fill_bus_health
from ..message import Message
from ..queue import FrameQueue
from ..timebase import SAMPLE_MASK
from .link import Link
from .supervisor import Supervisor


class Reports:
    def __init__(
        self,
        settings: "dict[str, int]",
        io: Io,
        sensors: Sensors,
        link: Link,
        supervisor: Supervisor,
    ) -> None:
        self._io = io
        self._sensors = sensors
        self._link = link
        self._supervisor = supervisor
        self._battery_range_ma = settings["battery_range_ma"]
        self._outbox = FrameQueue(1)
        self.status = Message(frames.HEAD_STATUS_LAYOUT)
        self._attitude = Message(frames.HEAD_ATTITUDE_LAYOUT)
        self._acceleration = Message(frames.HEAD_ACCELERATION_LAYOUT)
        self._water = Message(frames.HEAD_WATER_LAYOUT)
        self._fins = Message(frames.HEAD_FINS_LAYOUT)
        self._battery = Message(frames.HEAD_BATTERY_LAYOUT)
        self._buses = Message(frames.HEAD_BUSES_LAYOUT)

    def step(self, uptime_ms: int) -> None:
        """At most one frame a tick, and none in the tick that packs the broadcast."""
        if uptime_ms % frames.HEAD_STATUS_CYCLE_MS == 0:
            self._send(self._fill_status(uptime_ms), frames.HEAD_STATUS)
        elif uptime_ms % frames.HEAD_ATTITUDE_CYCLE_MS == 3:
            self._send_sample(self._fill_attitude(), frames.HEAD_ATTITUDE, uptime_ms)
        elif uptime_ms % frames.HEAD_ACCELERATION_CYCLE_MS == 6:
            self._send_sample(self._fill_acceleration(), frames.HEAD_ACCELERATION, uptime_ms)
        elif uptime_ms % frames.HEAD_WATER_CYCLE_MS == 11:
            self._send_sample(self._fill_water(), frames.HEAD_WATER, uptime_ms)
        elif uptime_ms % frames.HEAD_FINS_CYCLE_MS == 14:
            self._send_sample(self._fill_fins(), frames.HEAD_FINS, uptime_ms)
        elif uptime_ms % frames.HEAD_BATTERY_CYCLE_MS == 34:
            self._send_sample(self._fill_battery(), frames.HEAD_BATTERY, uptime_ms)
        elif uptime_ms % frames.HEAD_BUSES_CYCLE_MS == 17:
            self._send_sample(self._fill_buses(), frames.HEAD_BUSES, uptime_ms)

    def _send_sample(self, message: Message, ident: int, uptime_ms: int) -> None:
        message.values[0] = uptime_ms & SAMPLE_MASK  # first in every report
        self._send(message, ident)

    def _send(self, message: Message, ident: int) -> None:
        outbox = self._outbox
        message.write(outbox, ident)
        self._io.bus2.tx.push_copy(outbox, outbox.first)
        self._link.pass_up(outbox, outbox.first, ident == frames.HEAD_STATUS)
        outbox.pop()

    def _fill_status(self, uptime_ms: int) -> Message:
        values, supervisor = self.status.values, self._supervisor
        values[frames.HEAD_STATUS_UPTIME_MS] = uptime_ms
        values[frames.HEAD_STATUS_STATE] = supervisor.state()
        values[frames.HEAD_STATUS_FAULT] = supervisor.safety.fault
        values[frames.HEAD_STATUS_FAULT_NODE] = supervisor.safety.fault_node
        values[frames.HEAD_STATUS_ACTION_NUMBER] = supervisor.actions.number
        values[frames.HEAD_STATUS_ACTION_RESULT] = supervisor.actions.result
        values[frames.HEAD_STATUS_ACTION_NODE] = supervisor.actions.node
        return self.status

    def _fill_attitude(self) -> Message:
        values, sensors = self._attitude.values, self._sensors
        values[frames.HEAD_ATTITUDE_ROLL_UDEG] = sensors.roll_udeg
        values[frames.HEAD_ATTITUDE_PITCH_UDEG] = sensors.pitch_udeg
        values[frames.HEAD_ATTITUDE_HEADING_UDEG] = sensors.heading_udeg
        values[frames.HEAD_ATTITUDE_YAW_RATE_MDEG_S] = sensors.yaw_rate_mdeg_s
        return self._attitude

    def _fill_acceleration(self) -> Message:
        values = self._acceleration.values
        for axis in range(3):
            values[frames.HEAD_ACCELERATION_X_MM_S2 + axis] = self._sensors.acceleration_mm_s2[axis]
        return self._acceleration

    def _fill_water(self) -> Message:
        self._water.values[frames.HEAD_WATER_DEPTH_MM] = self._sensors.depth_mm
        self._water.values[frames.HEAD_WATER_SPEED_MM_S] = self._sensors.speed_mm_s
        return self._water

    def _fill_fins(self) -> Message:
        values, fins = self._fins.values, self._supervisor.fins
        for fin in range(2):
            values[frames.HEAD_FINS_PORT_UDEG + fin] = fins.motors.angle_udeg[fin]
            values[frames.HEAD_FINS_PORT_CURRENT_MA + fin] = fins.motors.current_ma[fin]
        values[frames.HEAD_FINS_DRIVE] = fins.drive
        return self._fins

    def _fill_battery(self) -> Message:
        values = self._battery.values
        current_ma = (self._sensors.battery_adc >> 4) * self._battery_range_ma >> 12
        values[frames.HEAD_BATTERY_VOLTAGE_MV] = self._supervisor.fins.motors.supply_mv
        values[frames.HEAD_BATTERY_CURRENT_MA] = current_ma
        return self._battery

    def _fill_buses(self) -> Message:
        values, link, supervisor = self._buses.values, self._link, self._supervisor
        rejected = link.rejected + supervisor.operator.rejected
        fill_bus_health(
            values, frames.HEAD_BUSES_BUS1_STATE, self._io.bus1.health, self._io.bus2.health
        )
        values[frames.HEAD_BUSES_BUS1_CANCELLED] = supervisor.broadcast.cancelled
        values[frames.HEAD_BUSES_LINK_DROPPED] = link.dropped
        values[frames.HEAD_BUSES_LINK_REJECTED] = rejected & 0xFF
        return self._buses
