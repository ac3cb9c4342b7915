"""Position loops: PID with feed-forward and a current limit, once a millisecond."""

from array import array

from .fixed import clear, copy, zeros
from .motors import Motors
from .viper import const, micropython, ptr32

_HALF = const(1 << 29)
_MASK = const((1 << 30) - 1)
_KP_Q8 = const(0)  # slots of one motor in `gains`, in mV per 64 udeg and per millisecond
_KI_Q18 = const(1)
_KD_Q8 = const(2)
_FEED_FORWARD_Q8 = const(3)
_RESISTANCE_OHM_Q4 = const(4)
_LIMIT_MA = const(5)
_SLOTS = const(6)
# Past these the drive is long saturated; they keep the sum of the terms within 32 bits.
_MOST_ERROR_UDEG = const(4_000_000)
_MOST_UDEG_PER_MS = const(500_000)
_BY_SUPPLY = const(1)  # as LIMIT_SUPPLY and LIMIT_CURRENT
_BY_CURRENT = const(2)


@micropython.viper
def _differentiate(angle: ptr32, last: ptr32, rate: ptr32, n: int) -> int:
    """Microdegrees per millisecond, through a 2 ms filter."""
    for m in range(n):
        now = angle[m]
        step = ((now - last[m] + _HALF) & _MASK) - _HALF
        last[m] = now
        if step > _MOST_UDEG_PER_MS:
            step = _MOST_UDEG_PER_MS
        elif step < -_MOST_UDEG_PER_MS:
            step = -_MOST_UDEG_PER_MS
        rate[m] = (((5 * rate[m] + 3 * step + _HALF) & _MASK) - _HALF) >> 3
    return 0


@micropython.viper
def _pid(
    gains: ptr32,
    target: ptr32,
    angle: ptr32,
    target_rate: ptr32,
    rate: ptr32,
    limit: ptr32,
    integral_q13: ptr32,
    wanted_mv: ptr32,
    supply_mv: int,
    n: int,
) -> int:
    rail = supply_mv << 13
    for m in range(n):
        row = m * _SLOTS
        error = ((target[m] - angle[m] + _HALF) & _MASK) - _HALF
        if error > _MOST_ERROR_UDEG:
            error = _MOST_ERROR_UDEG
        elif error < -_MOST_ERROR_UDEG:
            error = -_MOST_ERROR_UDEG
        error >>= 6
        speed = (((target_rate[m] + _HALF) & _MASK) - _HALF) >> 6
        slip = (((target_rate[m] - rate[m] + _HALF) & _MASK) - _HALF) >> 6

        integral = ((integral_q13[m] + _HALF) & _MASK) - _HALF
        growth = gains[row + _KI_Q18] * error >> 5
        # Anti-windup: while the drive is clipped, the integral may only shrink.
        if (limit[m] == 0 and 0 - rail < integral < rail) or (integral ^ growth) < 0:
            integral += growth
            integral_q13[m] = integral

        effort = gains[row + _KP_Q8] * error + gains[row + _KD_Q8] * slip
        wanted_mv[m] = (effort + gains[row + _FEED_FORWARD_Q8] * speed + (integral >> 5)) >> 8
    return 0


@micropython.viper
def _limit(
    gains: ptr32,
    wanted_mv: ptr32,
    current_ma: ptr32,
    drive_mv: ptr32,
    limit: ptr32,
    supply_mv: int,
    n: int,
) -> int:
    for m in range(n):
        row = m * _SLOTS
        # The last voltage less its ohmic drop is the back-EMF: measured, so no encoder is trusted.
        ohms_q4 = gains[row + _RESISTANCE_OHM_Q4]
        emf_mv = ((((drive_mv[m] << 4) - ohms_q4 * current_ma[m] + _HALF) & _MASK) - _HALF) >> 4
        span_mv = ohms_q4 * gains[row + _LIMIT_MA] >> 4
        mv = ((wanted_mv[m] + _HALF) & _MASK) - _HALF
        clipped_by = 0
        if mv > emf_mv + span_mv:
            mv = emf_mv + span_mv
            clipped_by = _BY_CURRENT
        elif mv < emf_mv - span_mv:
            mv = emf_mv - span_mv
            clipped_by = _BY_CURRENT
        if mv > supply_mv:
            mv = supply_mv
            clipped_by = _BY_SUPPLY
        elif mv < 0 - supply_mv:
            mv = 0 - supply_mv
            clipped_by = _BY_SUPPLY
        drive_mv[m] = mv
        limit[m] = clipped_by
    return 0


def _per_64_udeg(milli_per_rad: int, fraction_bits: int) -> int:
    return ((milli_per_rad << fraction_bits) + 447_623) // 895_247  # 64 udeg in a radian


class Servos:
    """Drives `motors` to `target_udeg`. The owner fills the targets and calls `step` every tick."""

    def __init__(self, motors: Motors, settings: "list[dict[str, int]]") -> None:
        n = motors.count
        self.target_udeg = zeros(n)
        self.drive_mv = zeros(n)
        self.limit = zeros(n)  # LIMIT_: what clips each drive
        self.is_engaged = False
        self._motors = motors
        self._last_target = zeros(n)
        self._last_angle = zeros(n)
        self._target_rate = zeros(n)
        self._rate = zeros(n)
        self._integral_q13 = zeros(n)
        self._wanted_mv = zeros(n)
        self._gains = array("i")
        for motor in settings:
            row = (
                _per_64_udeg(1000 * motor["kp_v_per_rad"], 8),
                _per_64_udeg(motor["ki_v_per_rad_s"], 18),
                _per_64_udeg(1000 * motor["kd_mv_s_per_rad"], 8),
                _per_64_udeg(1000 * motor["feed_forward_mv_s_per_rad"], 8),
                motor["resistance_mohm"] * 16 // 1000,
                motor["current_limit_ma"],
            )
            self._gains.extend(array("i", row))

    def engage(self) -> None:
        """Start from where the cranks are, with no memory of the last run."""
        angle, n = self._motors.angle_udeg, self._motors.count
        copy(angle, self.target_udeg, n)
        copy(angle, self._last_target, n)
        copy(angle, self._last_angle, n)
        clear(self._target_rate, n)
        clear(self._rate, n)
        clear(self._integral_q13, n)
        self.is_engaged = True

    def release(self) -> None:
        self._motors.brake()
        self.is_engaged = False
        clear(self.drive_mv, self._motors.count)
        clear(self.limit, self._motors.count)

    def step(self) -> None:
        motors, gains, limit, wanted = self._motors, self._gains, self.limit, self._wanted_mv
        target, target_rate = self.target_udeg, self._target_rate
        angle, rate = motors.angle_udeg, self._rate
        supply_mv, n = motors.supply_mv, motors.count
        _differentiate(target, self._last_target, target_rate, n)
        _differentiate(angle, self._last_angle, rate, n)
        _pid(
            gains, target, angle, target_rate, rate, limit, self._integral_q13, wanted, supply_mv, n
        )
        _limit(gains, wanted, motors.current_ma, self.drive_mv, limit, supply_mv, n)
        motors.drive(self.drive_mv)
