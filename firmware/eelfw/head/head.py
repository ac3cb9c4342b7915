"""The head's tick, and its main loop's work."""

from ..board import EXACT_ID, Io, Sensors, SerialPort
from ..frames import ESTOP
from ..viper import const
from .link import Link
from .reports import Reports
from .supervisor import Supervisor

_UPTIME_WRAP_MS = const(209_715 * 2560)  # the most that fits 29 bits and wraps with the broadcast


class Head:
    """`motors` lists the port fin, then the starboard fin."""

    def __init__(
        self,
        io: Io,
        serial: SerialPort,
        sensors: Sensors,
        settings: "dict[str, int]",
        motors: "list[dict[str, int]]",
    ) -> None:
        self.io = io
        self.serial = serial
        self.sensors = sensors
        self.uptime_ms = 0  # the robot's time: a count of ticks
        self._link = Link(serial, settings["link_baud"])
        self._supervisor = Supervisor(io, self._link, settings, motors)
        self._reports = Reports(settings, io, sensors, self._link, self._supervisor)
        self.status = self._reports.status.values  # as last reported
        io.bus1.accept(ESTOP, EXACT_ID)
        io.bus2.accept(0, 0)

    def zero(self) -> None:
        """Declare the fins level, as on a jig."""
        self._supervisor.fins.zero()

    def tick(self, now_us: int) -> None:
        self.uptime_ms = uptime_ms = (self.uptime_ms + 1) % _UPTIME_WRAP_MS
        self._supervisor.step(uptime_ms)
        self._reports.step(uptime_ms)

    def poll(self) -> None:
        self._link.poll()
