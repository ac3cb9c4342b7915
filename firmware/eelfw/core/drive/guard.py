"""Watch one motor for a jam, a bad encoder, heat and its driver's fault pin.

Water can stall a healthy motor for seconds, with a large error. So neither a stall nor an error
is a fault here: a jam is a motor that will not move either way, and a bad encoder is one that
contradicts the motor's own back-EMF.
"""

from ..can import codes
from ..fixed import ONE, TURN_UDEG, div, mul
from .servo import MOST_SPEED_UDEG_PER_MS, Servo

_THERMAL_MS = 32_768  # an assumed time constant
_MOST_LOAD = 8  # times the rated current

_LEAST_SLACK_MV = 6000
_WARM_WINDING_PERCENT = 30  # by which the resistance may be off
# Doubt fades slowly, since a crank that runs into its stop shows a mismatch only in bursts.
_DOUBT_PER_MISMATCH = 8
_MOST_DOUBT = 26 * _DOUBT_PER_MISMATCH  # 26 ms, or longer with gaps

_STALL_ERROR_UDEG = 500_000
_MOVED_UDEG = 150_000
_STALL_MS = 56  # before the first pulse
_PULSE_MS = 48
_PULSES = 3


class Guard:
    def __init__(self, servo: Servo) -> None:
        self.servo = servo
        self.heat = 0  # in fixed point; 1 is the limit
        self._doubt = 0  # in the encoder
        self._stalled_ms = 0  # counted from 1
        self._stall_udeg = 0  # where the stall began
        motor = servo.motor
        one_count_mv = motor.back_emf_mv(TURN_UDEG // motor.settings.counts_per_turn)
        self._slack_mv = _LEAST_SLACK_MV + one_count_mv

    def check(self) -> int:
        """Call every tick, between sensing and the servo's step. Return a fault, or FAULT_NONE."""
        self._follow_heat()
        if not self.servo.is_on:
            self._doubt = self._stalled_ms = 0
            return codes.FAULT_NONE
        if self.servo.motor.has_driver_fault():  # First, as it would cause the other faults.
            return codes.FAULT_DRIVER_FAULT
        fault = self._check_encoder() or self._check_jam()
        return fault or (codes.FAULT_OVERHEATED if self.heat >= ONE else codes.FAULT_NONE)

    def heat_q20(self) -> int:
        return self.heat >> 4

    def _follow_heat(self) -> None:
        """Heat is the square of the current over the rated one, filtered."""
        motor = self.servo.motor
        rated_ma = motor.settings.rated_current_ma
        load = div(min(abs(motor.current_ma), _MOST_LOAD * rated_ma), rated_ma)
        self.heat += (mul(load, load) - self.heat) // _THERMAL_MS

    def _check_encoder(self) -> int:
        self._doubt += -1 if self._encoder_agrees() else _DOUBT_PER_MISMATCH
        self._doubt = max(self._doubt, 0)
        if self._doubt < _MOST_DOUBT:
            return codes.FAULT_NONE
        motor = self.servo.motor
        is_reversed = motor.speed_udeg_per_ms * motor.measured_emf_mv() < 0
        return codes.FAULT_ENCODER_REVERSED if is_reversed else codes.FAULT_ENCODER_DEAD

    def _encoder_agrees(self) -> bool:
        motor = self.servo.motor
        if abs(motor.speed_udeg_per_ms) > MOST_SPEED_UDEG_PER_MS:
            return False
        mismatch_mv = motor.measured_emf_mv() - motor.back_emf_mv(motor.speed_udeg_per_ms)
        warmth_mv = abs(motor.ohmic_drop_mv(motor.current_ma)) * _WARM_WINDING_PERCENT // 100
        return abs(mismatch_mv) <= self._slack_mv + warmth_mv

    def _check_jam(self) -> int:
        """Probe a stalled motor with pulses of all its drive: back, then on, then back."""
        servo, angle_udeg = self.servo, self.servo.motor.angle_udeg
        if servo.is_homing:  # Homing means to stall.
            self._stalled_ms = servo.push = 0
        elif self._stalled_ms and abs(angle_udeg - self._stall_udeg) < _MOVED_UDEG:
            self._stalled_ms += 1
        else:
            is_behind = abs(servo.error_udeg) >= _STALL_ERROR_UDEG
            self._stalled_ms, self._stall_udeg = int(is_behind), angle_udeg
            servo.push = 0
        pulsing_ms = self._stalled_ms - 1 - _STALL_MS
        if pulsing_ms >= _PULSES * _PULSE_MS:
            return codes.FAULT_ENCODER_DEAD if self._doubt else codes.FAULT_MOTOR_JAM
        if pulsing_ms == 0:  # Backing off is the way in which the water helps.
            servo.push = -1 if servo.error_udeg > 0 else 1
        elif pulsing_ms % _PULSE_MS == 0:
            servo.push = -servo.push
        return codes.FAULT_NONE


def hottest_q20(guards: "list[Guard]") -> int:
    hottest = 0
    for guard in guards:
        hottest = max(hottest, guard.heat_q20())
    return hottest
