"""TE's MS5837-30BA in water at about 12 °C, where its second-order terms matter."""

from . import host
from .core import core
from .host import inputs
from .layout import PRESSURE_PA

_RESET, _READ, _CONVERT_PRESSURE, _CONVERT_TEMPERATURE, _PROM = 0x1E, 0x00, 0x40, 0x50, 0xA0
_CONVERSIONS = _CONVERT_PRESSURE, _CONVERT_TEMPERATURE
_CONVERSION_US = (600, 1170, 2280, 4540, 9040, 18080)  # by oversampling
_RESET_US = 2800
_VERSION = 0x1A << 5
_C = (0, 34982, 36352, 20328, 22354, 26646, 26146)  # the data sheet's example
_RAW_TEMPERATURE = 6_565_000


def _crc4(words: "list[int]") -> int:
    """The remainder by x^4 + x + 1 of the seven words and an empty eighth."""
    rest = 0
    for i in range(8):
        word = words[i] if i < len(words) else 0
        for byte in (word >> 8, word & 0xFF):
            rest ^= byte
            for _ in range(8):
                rest = (rest << 1 ^ (0x3000 if rest & 0x8000 else 0)) & 0xFFFF
    return rest >> 12


def _raw_pressure(pressure_pa: int) -> int:
    """The data sheet's formula, backwards."""
    step = _RAW_TEMPERATURE - (_C[5] << 8)
    cold = (step * _C[6] >> 23) ** 2
    offset = (_C[2] << 16) + (_C[4] * step >> 7) - 3 * cold // 2
    sensitivity = (_C[1] << 15) + (_C[3] * step >> 8) - 5 * cold // 8
    return (((pressure_pa << 13) // 10 + offset) << 21) // sensitivity


class Ms5837Model:
    stretch_us = 0

    def __init__(self) -> None:
        self._prom = list(_C)
        self._prom[0] = _VERSION
        self._prom[0] |= _crc4(self._prom) << 12
        self.power_up(0)

    def power_up(self, now_us: int) -> None:
        self._command = self._result = self._done_us = self._awake_us = 0
        self._was_reset = False

    def answers(self) -> bool:
        return core.now_us >= self._awake_us

    def write(self, data: bytearray, count: int) -> None:
        self._command = command = data[0]
        kind, oversampling = command & 0xF1, command >> 1 & 7
        if command == _RESET:
            self._was_reset, self._result, self._awake_us = True, 0, core.now_us + _RESET_US
        elif kind in _CONVERSIONS and oversampling < 6:
            if core.now_us < self._done_us:
                host.violation("the MS5837 was asked to convert while it was converting")
            is_pressure = kind == _CONVERT_PRESSURE
            self._result = _raw_pressure(inputs[PRESSURE_PA]) if is_pressure else _RAW_TEMPERATURE
            self._done_us = core.now_us + _CONVERSION_US[oversampling]
        elif command != _READ and not (kind == _PROM and oversampling < 7):
            host.violation("the MS5837 has no command {:#x}", command)

    def read(self, into: bytearray, count: int) -> None:
        """The PROM is loaded by a reset. A result can be read once, and not too soon."""
        value, size = 0, 3
        if self._command & 0xF0 == _PROM:
            value, size = self._prom[(self._command >> 1 & 7) % 7] * self._was_reset, 2
        elif self._command == _READ:
            if core.now_us < self._done_us:
                host.violation("the MS5837 was read while it was converting")
            else:
                value = self._result
            self._result = 0
        for i in range(count):
            into[i] = value >> 8 * (size - 1 - i) & 0xFF if i < size else 0xFF
