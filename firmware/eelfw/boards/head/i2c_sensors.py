"""Gives the IMU and the depth sensor their turns in the main loop."""

from .bno055 import Bno055
from .ms5837 import Ms5837

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TICKS_WRAP_MS = 1 << 30


class I2cSensors:
    def __init__(self, imu: Bno055, depth_sensor: Ms5837) -> None:
        self.imu = imu
        self.depth_sensor = depth_sensor
        self._last_ms = 0
        self.ticks_ms: Any = None

    def sample_next(self) -> None:
        """Serve at most one sensor, so that the link never waits for two. It may raise OSError.

        A sensor that fails keeps its last reading, which the firmware takes for stuck.
        """
        now_ms = int(self.ticks_ms())
        elapsed_ms = (now_ms - self._last_ms) % _TICKS_WRAP_MS
        self._last_ms = now_ms
        is_imu_due = self.imu.device.is_due_after(elapsed_ms)
        if self.depth_sensor.device.is_due_after(elapsed_ms):
            self.depth_sensor.sample()
        elif is_imu_due:
            self.imu.sample()
