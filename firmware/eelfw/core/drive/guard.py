"""Watch one motor for a jam, a bad encoder, heat and its driver's fault pin.

Water can stall a healthy motor for seconds, with a large error. So neither a stall nor an error
is a fault here: a jam is a motor that will not move either way, and a bad encoder is one that
contradicts the motor's own back-EMF.
"""

from ..can import codes
from ..fixed import ONE, clamp, div, mul
from .encoder_check import EncoderCheck
from .servo import Servo

_THERMAL_MS = 32_768  # an assumed time constant
_WARM = ONE * 3 // 4
_MOST_LOAD = 8  # times the rated current

_RETREAT_UDEG = 500_000
_BRAKING_MS = 4
_BRAKING_GAP_MS = 25  # at least, from one braking to the next

_STALL_ERROR_UDEG = 500_000
_MOVED_UDEG = 150_000
_STALL_MS = 56  # before the first pulse
PULSE_MS = 48
_PULSES = 3
# A motor that the water holds back lags all along its way. One at a stop lags only there.
_BLOCKED_ERROR_UDEG = 2_000_000
_SAME_PLACE_UDEG = 1_500_000  # The pulses slide a crank along its stop by a degree.
_BLOCKED_PULSES = 32  # how long it may, in all


class Guard:
    def __init__(self, servo: Servo, pulse_ms: int = PULSE_MS) -> None:
        self.servo = servo
        self.heat = 0  # in fixed point; 1 is the limit
        self._pulse_ms = pulse_ms + servo.motor.settings.longer_pulse_ms
        self._play_udeg = servo.motor.settings.backlash_udeg
        self._encoder = EncoderCheck(servo.motor)
        self._retreat_udeg = 0  # how far it has lately turned against all of its drive
        self._stalled_ms = 0  # counted from 1
        self._lowest_udeg = 0  # the ends of its travel in this stall
        self._highest_udeg = 0
        self._blocked_ms = 0  # far from the target, and in one place
        self._blocked_udeg = 0  # that place

    def check(self) -> int:
        """Call every tick, between sensing and the servo's step. Return a fault, or FAULT_NONE."""
        self._follow_heat()
        if not self.servo.is_on:
            self._stalled_ms = self._blocked_ms = 0
            return self._encoder.check_coasting()
        if self.servo.motor.has_driver_fault():  # First, as it would cause the other faults.
            return codes.FAULT_DRIVER_FAULT
        self._follow_retreat()
        fault = (
            self._encoder.check_driven(self.servo.is_homing)
            or self._check_jam()
            or self._check_stop()
        )
        return fault or (codes.FAULT_OVERHEATED if self.heat >= ONE else codes.FAULT_NONE)

    def heat_q20(self) -> int:
        return self.heat >> 4

    def should_cool(self, is_easing: bool) -> bool:
        """True if the motor is warm and held back by water, so that its current must be cut.

        A motor that heats up close to its target is pressing on something. It keeps its current,
        and so ends in the fault `overheated`.
        """
        is_held_back = is_easing or abs(self.servo.error_udeg) >= _BLOCKED_ERROR_UDEG
        return is_held_back and self.heat > _WARM

    def may_be_at_a_stop(self) -> bool:
        """True if only its full current can tell a stop from a load that holds it back."""
        return 2 * self._blocked_ms >= _BLOCKED_PULSES * self._pulse_ms

    def _follow_heat(self) -> None:
        """Heat is the square of the current over the rated one, filtered."""
        motor = self.servo.motor
        rated_ma = motor.settings.rated_current_ma
        load = div(min(abs(motor.current_ma), _MOST_LOAD * rated_ma), rated_ma)
        self.heat += (mul(load, load) - self.heat) // _THERMAL_MS

    def _follow_retreat(self) -> None:
        """Brake a crank that seems to turn against its drive, to check its encoder's direction.

        Water can really turn it so; with a reversed encoder it only seems to. While the motor
        brakes, an error in its resistance cannot hide the difference.
        """
        servo = self.servo
        speed = clamp(servo.motor.speed_udeg_per_ms, _RETREAT_UDEG // _BRAKING_GAP_MS)
        if servo.braking_ms:
            self._encoder.check_direction()
        retreat_udeg = self._retreat_udeg + (-speed if servo.error_udeg > 0 else speed)
        is_straining = servo.limit != codes.LIMIT_NONE and not (servo.is_homing or servo.push)
        self._retreat_udeg = max(retreat_udeg, 0) * is_straining
        if self._retreat_udeg > _RETREAT_UDEG:
            self._retreat_udeg, servo.braking_ms = 0, _BRAKING_MS

    def _check_jam(self) -> int:
        """Test a stalled motor with three pulses of full drive: backward, forward, backward."""
        servo, angle_udeg = self.servo, self.servo.motor.angle_udeg
        # A cooling motor's pulses have about half the current, and so move it half as far.
        moved_udeg = _MOVED_UDEG // 2 if servo.is_cooling else _MOVED_UDEG
        if servo.push:  # The pulses take the motor of a jammed crank across its play.
            moved_udeg += self._play_udeg
        self._lowest_udeg = min(self._lowest_udeg, angle_udeg)
        self._highest_udeg = max(self._highest_udeg, angle_udeg)
        if servo.is_homing:  # Homing means to stall.
            self._stalled_ms = servo.push = 0
        elif self._stalled_ms and self._highest_udeg - self._lowest_udeg < moved_udeg:
            self._stalled_ms += 1
        else:
            is_behind = abs(servo.error_udeg) >= _STALL_ERROR_UDEG or self._encoder.is_suspect
            self._stalled_ms, servo.push = int(is_behind), 0
            self._lowest_udeg = self._highest_udeg = angle_udeg
        pulsing_ms = self._stalled_ms - 1 - _STALL_MS
        if pulsing_ms >= _PULSES * self._pulse_ms:
            return (
                codes.FAULT_ENCODER_DEAD if self._encoder.is_in_doubt() else codes.FAULT_MOTOR_JAM
            )
        if pulsing_ms == 0:  # Backing off is the way in which the water helps.
            servo.push = -1 if servo.error_udeg > 0 else 1
        elif pulsing_ms % self._pulse_ms == 0:
            servo.push = -servo.push
        return codes.FAULT_NONE

    def _check_stop(self) -> int:
        """Detect a wrong zero: the motor keeps halting at one place, short of its target."""
        servo, angle_udeg = self.servo, self.servo.motor.angle_udeg
        if servo.is_homing or abs(servo.error_udeg) < _BLOCKED_ERROR_UDEG:
            return codes.FAULT_NONE
        if abs(angle_udeg - self._blocked_udeg) > _SAME_PLACE_UDEG + self._play_udeg:
            self._blocked_ms, self._blocked_udeg = 0, angle_udeg
        # A motor that its load holds back from straight is only too weak.
        self._blocked_ms += servo.error_udeg * angle_udeg > 0
        is_blocked = self._blocked_ms >= _BLOCKED_PULSES * self._pulse_ms
        return codes.FAULT_ZERO_LOST if is_blocked else codes.FAULT_NONE


def hottest_q20(guards: "list[Guard]") -> int:
    hottest = 0
    for guard in guards:
        hottest = max(hottest, guard.heat_q20())
    return hottest
