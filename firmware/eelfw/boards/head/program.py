"""The head's compiled program: its firmware, with the link and the sensors."""

from ...core.head.head import Head
from ...core.ports import WATCHDOG_MS, Io, Sensors
from ..board import FIN_CHANNELS, FRAMES_PER_TICK, Board
from .analog import Analog
from .bno055 import Bno055
from .i2c_sensors import I2cSensors
from .ms5837 import Ms5837
from .paddle import Paddle
from .uart import Uart

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class HeadProgram:
    def __init__(
        self, settings: "dict[str, int]", motors: "list[dict[str, int]]", hardware: "dict[str, Any]"
    ) -> None:
        sensors = Sensors()
        sensors.has_hull_sensor = hardware["hull_range_kpa"] > 0
        self.board = Board(Io(), FIN_CHANNELS, WATCHDOG_MS, FRAMES_PER_TICK)
        self.uart = Uart(hardware["link_baud"])
        self.analog = Analog(sensors, hardware["hull_range_kpa"], hardware["hull_zero_share"])
        self.paddle = Paddle(sensors, hardware["speed_m_per_pulse"])
        self.firmware = Head(self.board.io, self.uart.port, sensors, settings, motors)
        calibration = self.firmware.mailbox.imu
        self.i2c_sensors = I2cSensors(
            Bno055(sensors, calibration, hardware["imu_forward"], hardware["imu_down"]),
            Ms5837(sensors, hardware["water_kg_m3"]),
        )

    def on_tick(self) -> None:
        now_us = self.board.begin_tick()
        self.uart.receive()
        self.analog.measure()
        self.paddle.measure(now_us)
        self.firmware.tick(now_us)
        self.board.end_tick()

    def poll(self) -> int:
        self.firmware.link.transmit()
        self.uart.transmit()
        return self.board.wait_for_tick()
