"""Bosch's BNO055: page 0 of its registers, in the default units. Its fusion is taken as perfect."""

import struct

from . import host
from .core import core
from .host import inputs
from .layout import FORCE_MM_S2, SPIN_MDEG_S, TURN_Q14

_IDENTITY = b"\xa0\xfb\x32\x0f"
_ACCELERATION, _GYRO, _QUATERNION, _CALIBRATION, _MODE = 0x08, 0x14, 0x20, 0x35, 0x3D
_CONFIG, _FIRST_FUSION = 0, 8
_BOOT_US = 650_000
_TO_RUNNING_US, _TO_CONFIG_US = 7000, 19_000


class Bno055:
    stretch_us = 500  # before every read it holds the clock low, here for as long as it ever does

    def __init__(self) -> None:
        self._registers = bytearray(128)
        self.power_up(0 if host.plan["cause"] == "power" else -_BOOT_US)

    def power_up(self, now_us: int) -> None:
        for i in range(len(self._registers)):
            self._registers[i] = _IDENTITY[i] if i < len(_IDENTITY) else 0
        self._pointer, self._awake_us, self._switched_us = 0, now_us + _BOOT_US, 0

    def answers(self) -> bool:
        return core.now_us >= self._awake_us

    def write(self, data: bytearray, count: int) -> None:
        self._pointer = data[0] & 0x7F
        if count > 1 and (self._pointer != _MODE or count > 2):
            raise NotImplementedError("the virtual BNO055 takes no setting but its mode")
        if count > 1:
            mode = self._registers[_MODE] = data[1] & 0x0F
            self._switched_us = core.now_us + (_TO_RUNNING_US if mode else _TO_CONFIG_US)

    def read(self, into: bytearray, count: int) -> None:
        registers = self._registers
        if registers[_MODE] != _CONFIG and core.now_us >= self._switched_us:
            for i in range(3):
                self._put(_ACCELERATION, i, (inputs[FORCE_MM_S2 + i] + 5) // 10)
                self._put(_GYRO, i, (16 * inputs[SPIN_MDEG_S + i] + 500) // 1000)
            for i in range(4 if registers[_MODE] >= _FIRST_FUSION else 0):
                self._put(_QUATERNION, i, inputs[TURN_Q14 + i])
            registers[_CALIBRATION] = 0xFF
        for i in range(count):
            into[i] = registers[self._pointer]
            self._pointer = self._pointer + 1 & 0x7F

    def _put(self, register: int, axis: int, value: int) -> None:
        struct.pack_into("<h", self._registers, register + 2 * axis, max(-32768, min(value, 32767)))
