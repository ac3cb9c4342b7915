"""Bosch's BNO055: page 0 of its registers, in the default units.

Its fusion is taken as perfect, but for the part of the robot's own field that its offsets leave.
"""

import math
import struct

from . import host
from .core import core
from .host import inputs
from .layout import FORCE_MM_S2, IRON, IS_TUMBLED, SPIN_MDEG_S, TURN_Q14

_IDENTITY = b"\xa0\xfb\x32\x0f"
_ACCELERATION, _GYRO, _QUATERNION, _STATUS, _MODE, _TRIGGER = 0x08, 0x14, 0x20, 0x35, 0x3D, 0x3F
_OFFSETS, _OFFSETS_BYTES, _IRON_AT = 0x55, 22, 6
_CONFIG, _FIRST_FUSION, _RESTART = 0, 8, 0x20
_BOOT_US = 650_000
_TO_RUNNING_US, _TO_CONFIG_US = 7000, 19_000
_EARTH = 320  # the level part of its field, in the unit of IRON
_GYRO_CALIBRATED, _ALL_CALIBRATED = 0x30, 0xFF  # The gyro needs only to lie still.


class Bno055Model:
    stretch_us = 500  # before every read it holds the clock low, here for as long as it ever does

    def __init__(self) -> None:
        self._registers = bytearray(128)
        self._offsets = bytearray(_OFFSETS_BYTES)
        self.power_up(0 if host.config["cause"] == "power" else -_BOOT_US)

    def power_up(self, now_us: int) -> None:
        for i in range(len(self._registers)):
            self._registers[i] = _IDENTITY[i] if i < len(_IDENTITY) else 0
        for i in range(_OFFSETS_BYTES):
            self._offsets[i] = 0
        self._pointer, self._awake_us, self._switched_us = 0, now_us + _BOOT_US, 0

    def answers(self) -> bool:
        return core.now_us >= self._awake_us

    def write(self, data: bytearray, count: int) -> None:
        self._pointer = register = data[0] & 0x7F
        if (register, count) == (_MODE, 2):
            mode = self._registers[_MODE] = data[1] & 0x0F
            self._switched_us = core.now_us + (_TO_RUNNING_US if mode else _TO_CONFIG_US)
        elif (register, count, data[1]) == (_TRIGGER, 2, _RESTART):
            self.power_up(core.now_us)
        elif (register, count) == (_OFFSETS, 1 + _OFFSETS_BYTES):
            for i in range(_OFFSETS_BYTES if self._may_use_offsets() else 0):
                self._offsets[i] = data[1 + i]
        elif count > 1:
            raise NotImplementedError("the virtual BNO055 takes only a mode, a restart or offsets")

    def read(self, into: bytearray, count: int) -> None:
        registers = self._registers
        if registers[_MODE] == _CONFIG:
            for i in range(_ACCELERATION, _STATUS):
                registers[i] = 0
        elif core.now_us >= self._switched_us:
            self._measure()
        if self._pointer == _OFFSETS:
            is_readable = self._may_use_offsets()
            for i in range(_OFFSETS_BYTES):
                registers[_OFFSETS + i] = self._offsets[i] * is_readable
        for i in range(count):
            into[i] = registers[self._pointer]
            self._pointer = self._pointer + 1 & 0x7F

    def _may_use_offsets(self) -> bool:
        is_in_config = self._registers[_MODE] == _CONFIG and core.now_us >= self._switched_us
        if not is_in_config:
            host.violation("the BNO055's offsets were used outside its mode {}", "CONFIG")
        return is_in_config

    def _measure(self) -> None:
        for i in range(3):
            self._put(_ACCELERATION, i, (inputs[FORCE_MM_S2 + i] + 5) // 10)
            self._put(_GYRO, i, (16 * inputs[SPIN_MDEG_S + i] + 500) // 1000)
        if self._registers[_MODE] < _FIRST_FUSION:
            return
        self._registers[_STATUS] |= _GYRO_CALIBRATED
        if inputs[IS_TUMBLED]:  # The other offsets are assumed, and have no effect.
            offsets = 5, -25, -45, inputs[IRON], 90, -70, -1, 1, 2, 1000, 832
            struct.pack_into("<11h", self._offsets, 0, *offsets)
            self._registers[_STATUS] = _ALL_CALIBRATED
        left = inputs[IRON] - struct.unpack_from("<h", self._offsets, _IRON_AT)[0]
        half_rad = math.atan2(left, _EARTH) / 2  # The heading is off by twice that.
        for i in range(4):
            other = inputs[TURN_Q14 + 3 - i] * (1 if i < 2 else -1)
            turned = inputs[TURN_Q14 + i] * math.cos(half_rad) + other * math.sin(half_rad)
            self._put(_QUATERNION, i, round(turned))

    def _put(self, register: int, axis: int, value: int) -> None:
        struct.pack_into("<h", self._registers, register + 2 * axis, max(-32768, min(value, 32767)))
