"""Position loops: PID with feed-forward and a current limit, once a millisecond.

Setpoints come once a stride of six ticks, and the loops follow straight lines between them.
"""

from array import array

from .fixed import clear, copy, zeros
from .motors import Motors, modulate
from .viper import const, micropython, ptr32

STRIDE_TICKS = const(6)

_HALF = const(1 << 29)
_MASK = const((1 << 30) - 1)
_KP_Q8 = const(0)  # slots of one motor in `rows`; gains are in mV per 64 udeg, and per tick
_KI_Q18 = const(1)
_KD_Q8 = const(2)
_FEED_FORWARD_Q8 = const(3)
_RESISTANCE_OHM_Q4 = const(4)
_LIMIT_MA = const(5)
_SLOPE = const(6)  # of the target, in udeg per tick
_SLIP = const(7)  # the error's slope, filtered
_LAST_ANGLE = const(8)
_INTEGRAL_MV_Q13 = const(9)
_SLOTS = const(10)
# Past these the drive is long saturated; they keep the sum of the terms within 32 bits.
_MOST_ERROR_UDEG = const(4_000_000)
_MOST_SLOPE = const(800_000)
_MOST_INTEGRAL = const(50_000 << 13)
_BY_SUPPLY = const(1)  # as LIMIT_SUPPLY and LIMIT_CURRENT
_BY_CURRENT = const(2)


@micropython.viper
def _aim(rows: ptr32, target: ptr32, goal: ptr32, n: int) -> int:
    for m in range(n):
        slope = (((goal[m] - target[m] + 3 + _HALF) & _MASK) - _HALF) // STRIDE_TICKS
        if slope > _MOST_SLOPE:
            slope = _MOST_SLOPE
        elif slope < -_MOST_SLOPE:
            slope = -_MOST_SLOPE
        rows[m * _SLOTS + _SLOPE] = slope
    return 0


@micropython.viper
def _pid(
    rows: ptr32,
    target: ptr32,
    angle: ptr32,
    current: ptr32,
    drive: ptr32,
    limit: ptr32,
    supply_mv: int,
    n: int,
) -> int:
    for m in range(n):
        row = m * _SLOTS
        slope = ((rows[row + _SLOPE] + _HALF) & _MASK) - _HALF
        wanted = target[m] + slope
        target[m] = wanted
        actual = angle[m]
        error = ((wanted - actual + _HALF) & _MASK) - _HALF
        if error > _MOST_ERROR_UDEG:
            error = _MOST_ERROR_UDEG
        elif error < -_MOST_ERROR_UDEG:
            error = -_MOST_ERROR_UDEG
        error >>= 6

        slip = ((slope - actual + rows[row + _LAST_ANGLE] + _HALF) & _MASK) - _HALF
        rows[row + _LAST_ANGLE] = actual
        if slip > _MOST_SLOPE:
            slip = _MOST_SLOPE
        elif slip < -_MOST_SLOPE:
            slip = -_MOST_SLOPE
        slip = (((5 * rows[row + _SLIP] + 3 * slip + _HALF) & _MASK) - _HALF) >> 3  # 2 ms filter
        rows[row + _SLIP] = slip

        integral = ((rows[row + _INTEGRAL_MV_Q13] + _HALF) & _MASK) - _HALF
        growth = rows[row + _KI_Q18] * error >> 5
        # Anti-windup: while the drive is clipped, the integral may only shrink.
        if (integral ^ growth) < 0 or (
            limit[m] == 0 and -_MOST_INTEGRAL < integral < _MOST_INTEGRAL
        ):
            integral += growth
            rows[row + _INTEGRAL_MV_Q13] = integral

        effort = rows[row + _KP_Q8] * error + rows[row + _KD_Q8] * (slip >> 6) + (integral >> 5)
        mv = (effort + rows[row + _FEED_FORWARD_Q8] * (slope >> 6)) >> 8

        # The last voltage less its ohmic drop is the back-EMF: measured, so no encoder is trusted.
        ohms_q4 = rows[row + _RESISTANCE_OHM_Q4]
        emf_mv = ((((drive[m] << 4) - ohms_q4 * current[m] + _HALF) & _MASK) - _HALF) >> 4
        span_mv = ohms_q4 * rows[row + _LIMIT_MA] >> 4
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
        elif mv + supply_mv < 0:
            mv = -supply_mv
            clipped_by = _BY_SUPPLY
        drive[m] = mv
        limit[m] = clipped_by
    return 0


@micropython.viper
def _forget(rows: ptr32, angle: ptr32, n: int) -> int:
    for m in range(n):
        for slot in range(_SLOPE, _SLOTS):
            rows[m * _SLOTS + slot] = 0
        rows[m * _SLOTS + _LAST_ANGLE] = angle[m]
    return 0


def _per_64_udeg(milli_per_rad: int, fraction_bits: int) -> int:
    return ((milli_per_rad << fraction_bits) + 447_623) // 895_247  # 64 udeg in a radian


class Servos:
    """As each stride begins, the targets set out for `goal_udeg`, to arrive on its last tick."""

    def __init__(self, motors: Motors, settings: "list[dict[str, int]]") -> None:
        self.is_engaged = False
        self.goal_udeg = zeros(motors.count)
        self.target_udeg = zeros(motors.count)
        self.drive_mv = zeros(motors.count)
        self.limit = zeros(motors.count)  # LIMIT_: what clips each drive
        self._motors = motors
        self._rows = array("i")
        for motor in settings:
            gains = (
                _per_64_udeg(1000 * motor["kp_v_per_rad"], 8),
                _per_64_udeg(motor["ki_v_per_rad_s"], 18),
                _per_64_udeg(1000 * motor["kd_mv_s_per_rad"], 8),
                _per_64_udeg(1000 * motor["feed_forward_mv_s_per_rad"], 8),
                motor["resistance_mohm"] * 16 // 1000,
                motor["current_limit_ma"],
            )
            self._rows.extend(array("i", gains) + zeros(_SLOTS - _SLOPE))

    def engage(self) -> None:
        """Start from where the cranks are, with no memory of the last run."""
        angle, n = self._motors.angle_udeg, self._motors.count
        copy(angle, self.goal_udeg, n)
        copy(angle, self.target_udeg, n)
        _forget(self._rows, angle, n)
        self.is_engaged = True

    def release(self) -> None:
        self._motors.brake()
        self.is_engaged = False
        clear(self.drive_mv, self._motors.count)
        clear(self.limit, self._motors.count)

    def step(self, beat: int) -> None:
        """`beat` counts the stride's ticks from 0."""
        motors, rows, target = self._motors, self._rows, self.target_udeg
        drive, supply_mv, n = self.drive_mv, motors.supply_mv, motors.count
        if not beat:
            _aim(rows, target, self.goal_udeg, n)
        _pid(rows, target, motors.angle_udeg, motors.current_ma, drive, self.limit, supply_mv, n)
        modulate(motors.wiring, drive, motors.duty_q12, supply_mv, n)
