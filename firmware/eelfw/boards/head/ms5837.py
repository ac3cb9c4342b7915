"""Depth from TE's MS5837-30BA, against standard air pressure."""

from ...core.ports import Sensors
from .i2c import I2cDevice

_ADDRESS = 0x76
_RESET, _READ_PROM, _READ_RESULT = 0x1E, 0xA0, 0x00  # commands
_CONVERT_PRESSURE, _CONVERT_TEMPERATURE = 0x48, 0x58  # at an oversampling ratio of 4096
_STARTING, _READING_PROM, _CONVERTING_TEMPERATURE, _CONVERTING_PRESSURE = range(4)
_PROM_WORDS = 7
_BUSY_MS = 12  # At least 10 pass: a reset takes that, and a conversion 9.04.
_RESTART_MS = 200
_AIR_PA = 101_325
_LEAST_PA = 30_000  # No air on earth is thinner.


def pressure_pa(prom: "list[int]", d1: int, d2: int) -> int:
    """The datasheet's two orders, with OFF and SENS in 256ths. 0 outside -15 to 85 degrees C."""
    dt = d2 - (prom[5] << 8)
    warmth = dt * prom[6] >> 23  # hundredths of a degree over 20
    if not -3500 <= warmth <= 6500:
        return 0
    square = warmth * warmth
    offset = (prom[2] << 8) + (dt * prom[4] >> 15)
    gain = (prom[1] << 7) + (dt * prom[3] >> 16)
    if warmth < 0:
        offset -= 3 * square >> 9
        gain -= 5 * square >> 11
    else:
        offset -= square >> 12
    return ((d1 * gain >> 21) - offset) * 5 >> 4


def _has_right_crc(prom: "list[int]") -> bool:
    """The first word's top four bits are a CRC-4 of the rest, and of an eighth word of zero."""
    rest = 0
    for at in range(16):
        word = prom[at >> 1] & (0xFFFF if at > 1 else 0x0FFF) if at < 2 * _PROM_WORDS else 0
        rest ^= word & 255 if at & 1 else word >> 8
        for _ in range(8):
            rest = (rest << 1 ^ (0x3000 if rest & 0x8000 else 0)) & 0xFFFF
    return rest >> 12 == prom[0] >> 12


class Ms5837:
    def __init__(self, sensors: Sensors, water_kg_m3: float) -> None:
        self.device = I2cDevice(_ADDRESS, 3)
        self._sensors = sensors
        self._pa_per_m = round(water_kg_m3 * 9.80665)
        self._prom = [0] * _PROM_WORDS
        self._words_read = 0
        self._raw_temperature = 0
        self._state = _STARTING

    def sample(self) -> None:
        """Take one step: a short transfer or two."""
        state = self._state
        self._state = _STARTING  # Whatever goes wrong, start afresh.
        self.device.expect_failure()
        if state == _STARTING:
            self._words_read = 0
            self._begin(_RESET, _READING_PROM)
        elif state == _READING_PROM:
            self._read_prom_word()
        elif self.device.read_registers(_READ_RESULT, 3):
            data = self.device.buffer
            self._take_result(state, data[0] << 16 | data[1] << 8 | data[2])

    def _read_prom_word(self) -> None:
        device = self.device
        if self._words_read == _PROM_WORDS:
            if _has_right_crc(self._prom):
                self._begin(_CONVERT_TEMPERATURE, _CONVERTING_TEMPERATURE)
            else:
                device.continue_in(_RESTART_MS)
        elif device.read_registers(_READ_PROM + 2 * self._words_read, 2):
            self._prom[self._words_read] = device.buffer[0] << 8 | device.buffer[1]
            self._words_read += 1
            self._state = _READING_PROM
            device.continue_in(1)

    def _take_result(self, state: int, raw: int) -> None:
        self.device.continue_in(_RESTART_MS)
        if not 0 < raw < 0xFFFFFF:  # It was not converting, or nothing drove the line.
            return
        if state == _CONVERTING_TEMPERATURE:
            self._raw_temperature = raw
            self._begin(_CONVERT_PRESSURE, _CONVERTING_PRESSURE)
            return
        absolute_pa = pressure_pa(self._prom, raw, self._raw_temperature)
        if absolute_pa >= _LEAST_PA:
            self._sensors.depth_mm = (absolute_pa - _AIR_PA) * 1000 // self._pa_per_m
            self._begin(_CONVERT_TEMPERATURE, _CONVERTING_TEMPERATURE)

    def _begin(self, command: int, state: int) -> None:
        if self.device.command(command):
            self._state = state
            self.device.continue_in(_BUSY_MS)
