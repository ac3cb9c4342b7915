"""One board's motors, from the wiring's point of view: raw readings in, duty cycles out."""

from array import array

from .board import CHANNELS, MotorPort
from .fixed import clear, zeros
from .viper import const, micropython, ptr32

_HALF = const(1 << 29)
_MASK = const((1 << 30) - 1)
_CHANNEL = const(0)  # slots of one motor in `wiring`
_DRIVE_SIGN = const(1)
_UDEG_PER_COUNT_Q6 = const(2)  # signed
_SLOTS = const(3)
_LEAST_SUPPLY_MV = const(5000)  # keeps the duty's division sound when the supply is lost


@micropython.viper
def _count(counts: ptr32, wiring: ptr32, last: ptr32, rest: ptr32, angle: ptr32, n: int) -> int:
    for m in range(n):
        row = m * _SLOTS
        count = counts[wiring[row + _CHANNEL]]
        moved = ((count - last[m] + 0x8000) & 0xFFFF) - 0x8000
        last[m] = count
        # Carry the fraction, or rounding would walk the zero away.
        fine = ((rest[m] + moved * wiring[row + _UDEG_PER_COUNT_Q6] + _HALF) & _MASK) - _HALF
        rest[m] = fine & 63
        angle[m] = ((angle[m] + (fine >> 6) + _HALF) & _MASK) - _HALF
    return 0


@micropython.viper
def _scale_currents(adc: ptr32, wiring: ptr32, range_ma: int, current_ma: ptr32, n: int) -> int:
    for m in range(n):
        row = m * _SLOTS
        reading = ((adc[wiring[row + _CHANNEL]] - 0x8000) * range_ma + 0x4000) >> 15
        current_ma[m] = reading * wiring[row + _DRIVE_SIGN]
    return 0


@micropython.viper
def _modulate(drive_mv: ptr32, wiring: ptr32, supply_mv: int, duty_q12: ptr32, n: int) -> int:
    per_mv_q26 = (1 << 26) // supply_mv
    for m in range(n):
        row = m * _SLOTS
        wired_mv = ((drive_mv[m] * wiring[row + _DRIVE_SIGN] + _HALF) & _MASK) - _HALF
        duty_q12[wiring[row + _CHANNEL]] = (wired_mv * per_mv_q26 + (1 << 13)) >> 14
    return 0


class Motors:
    """Every array has one item per motor, signed so that positive raises the crank's angle."""

    def __init__(
        self, port: MotorPort, settings: "dict[str, int]", motors: "list[dict[str, int]]"
    ) -> None:
        self.count = len(motors)
        self.angle_udeg = zeros(self.count)
        self.current_ma = zeros(self.count)
        self.supply_mv = _LEAST_SUPPLY_MV
        self._port = port
        self._current_range_ma = settings["current_range_ma"]
        self._supply_range_mv = settings["supply_range_mv"]
        self._last_counts = zeros(self.count)
        self._rest_q6 = zeros(self.count)
        self._wiring = array("i")
        for motor in motors:
            counts = motor["counts_per_turn"]
            per_count = motor["encoder_sign"] * ((360_000_000 * 64 + counts // 2) // counts)
            self._wiring.extend(array("i", (motor["channel"], motor["drive_sign"], per_count)))
        port.enabled = True  # With no duty, that brakes.

    def sense(self) -> None:
        port, wiring, n = self._port, self._wiring, self.count
        _count(port.counts, wiring, self._last_counts, self._rest_q6, self.angle_udeg, n)
        _scale_currents(port.current_adc, wiring, self._current_range_ma, self.current_ma, n)
        supply_mv = (port.supply_adc >> 4) * self._supply_range_mv >> 12
        self.supply_mv = supply_mv if supply_mv > _LEAST_SUPPLY_MV else _LEAST_SUPPLY_MV

    def drive(self, drive_mv: ptr32) -> None:
        """Apply voltages no larger than `supply_mv`."""
        _modulate(drive_mv, self._wiring, self.supply_mv, self._port.duty_q12, self.count)

    def brake(self) -> None:
        clear(self._port.duty_q12, CHANNELS)

    def zero(self) -> None:
        """Call the present angles zero."""
        clear(self.angle_udeg, self.count)
