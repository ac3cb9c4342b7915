"""Detect a dead, reversed or slipping encoder by comparing it with the motor's back-EMF."""

from ..can import codes
from ..fixed import TURN_UDEG, UDEG_PER_MRAD, clamp
from .motor import Motor
from .servo import MOST_SPEED_UDEG_PER_MS

_LEAST_SLACK_MV = 6000  # The three slacks in volts are for 37 V, and shrink on a small pack.
_WARM_WINDING_PERCENT = 30  # by which the resistance may be off
_NOISY_PERCENT = 40  # likewise, with room for the current's noise
# The evidence decays slowly, since a crank that runs into its stop shows a mismatch only in bursts.
_DOUBT_PER_MISMATCH = 8
_MOST_DOUBT = 26 * _DOUBT_PER_MISMATCH  # 26 ms, or longer with gaps
_SUDDEN_SLACK_MV = 2000  # assumed: more than the brushes and the driver take
_BRAKED_SLACK_MV = 1500  # With no drive, this much back-EMF tells the direction.
_USUAL_MS = 16
_SOONEST_SPEED_MS = 4  # assumed: no motor takes less to reach the speed of its voltage
_RUNAWAY_MS = 32  # A reversed encoder makes its servo run away, and so shows within this time.
_CERTAIN_MS = 32  # The servo answers a dropout with a surge of current, whose slack would hide it.
# A motor that may have crept this far in a window without a count is worth a test.
_WINDOW_MS = 250
_LEAST_CREEP_UDEG = 150_000
_MOST_CREEP_UDEG = 1_200_000
_UNCOUNTED_UDEG = 50_000  # more than two counts of the coarsest encoder
WARNING_SLIP_UDEG = 500_000
_MOST_SLIP_UDEG = 2_000_000


class EncoderCheck:
    """A long mismatch is an encoder fault. Short ones add up in the motor's `slip_udeg`."""

    def __init__(self, motor: Motor) -> None:
        self.doubt = 0
        self.is_suspect = False  # It may be dead, on a motor too slow for the back-EMF to tell.
        self._motor = motor
        self._uncounted_udeg = 0  # of a coasting motor, since its last count
        self._usual_mismatch_mv = 0  # These two are filtered.
        self._usual_drop_mv = 0
        self._dropout_udeg = 0  # of a driven motor, since it last counted
        self._crept_udeg = 0  # in this window, if the readings are exact; slip, once it is certain
        self._silent_ms = 0
        self._was_backward = False  # The last tick counted against the back-EMF.
        self._certain_ms = 0  # for which a silence is still taken for a dropout
        self._creep_udeg = _LEAST_CREEP_UDEG
        self._count_mv = motor.back_emf_mv(TURN_UDEG // motor.settings.counts_per_turn)
        milli = motor.settings.slack_milli
        self._least_slack_mv = _LEAST_SLACK_MV * milli // 1000
        self._sudden_slack_mv = _SUDDEN_SLACK_MV * milli // 1000
        self._braked_slack_mv = _BRAKED_SLACK_MV * milli // 1000

    def is_in_doubt(self) -> bool:
        return bool(self.doubt) or abs(self._motor.slip_udeg) >= WARNING_SLIP_UDEG

    def check_driven(self, is_homing: bool) -> int:
        """Call this or `check_coasting` every tick. Return a fault, or FAULT_NONE."""
        motor = self._motor
        speed = clamp(motor.speed_udeg_per_ms, MOST_SPEED_UDEG_PER_MS)
        emf_mv, counted_mv = motor.measured_emf_mv(), motor.back_emf_mv(speed)
        mismatch_mv, drop_mv = emf_mv - counted_mv, motor.drive_mv - emf_mv
        sudden_mv, change_mv = mismatch_mv - self._usual_mismatch_mv, drop_mv - self._usual_drop_mv
        is_counting = speed * emf_mv > 0 or self._is_excused(speed, emf_mv, drop_mv)
        if is_counting or is_homing:  # Homing stalls for long, and checks its own spans.
            if not is_homing and self._was_turning_all_along(speed, drop_mv):
                motor.slip_udeg += clamp(self._crept_udeg, self._silent_ms * abs(speed))
            self._usual_mismatch_mv += sudden_mv // _USUAL_MS
            self._usual_drop_mv += change_mv // _USUAL_MS
            self._end_silence()
        else:
            self._follow_silence(sudden_mv, change_mv)
        # A single count says too little of the speed, if the encoder is coarse.
        self._was_backward = speed * emf_mv < 0 and abs(counted_mv) > self._count_mv * 3 // 2
        slack_mv = self._least_slack_mv + self._slack_mv(drop_mv, _WARM_WINDING_PERCENT)
        agrees = speed == motor.speed_udeg_per_ms and abs(mismatch_mv) <= slack_mv
        self.doubt = max(self.doubt - 1, 0) if agrees else self.doubt + _DOUBT_PER_MISMATCH
        if self.doubt < _MOST_DOUBT and not self._is_long_dropout():
            return self._check_slip()
        motor.lose_zero()
        return codes.FAULT_ENCODER_REVERSED if speed * emf_mv < 0 else codes.FAULT_ENCODER_DEAD

    def check_direction(self) -> None:
        """Call while a driven motor brakes. Two readings against the back-EMF are a fault."""
        emf_mv = self._motor.measured_emf_mv()
        if self._motor.speed_udeg_per_ms * emf_mv < 0 and abs(emf_mv) > self._braked_slack_mv:
            self.doubt += _MOST_DOUBT * 2 // 3

    def check_coasting(self) -> int:
        """Shorted windings carry a current whenever the water turns the motor."""
        motor = self._motor
        self.doubt = self._usual_mismatch_mv = self._usual_drop_mv = 0
        self._end_silence()
        counted = clamp(motor.speed_udeg_per_ms, MOST_SPEED_UDEG_PER_MS)
        speed = self._speed_of(motor.measured_emf_mv())
        likely_udeg = self._uncounted_udeg + speed
        is_blind = motor.drive_mv != 0 or not (motor.has_zero and motor.knows_its_current)
        if is_blind or counted * likely_udeg > 0:
            self._uncounted_udeg = 0
            return codes.FAULT_NONE
        slack = self._speed_of(motor.ohmic_drop_mv(motor.current_error_ma))
        if speed * counted < 0 and abs(speed) > slack:  # It counts backward.
            speed -= counted
        self._uncounted_udeg += speed
        self._uncounted_udeg -= clamp(self._uncounted_udeg, slack)  # Noise decays away.
        if abs(self._uncounted_udeg) > _UNCOUNTED_UDEG:
            motor.slip_udeg += self._uncounted_udeg
            self._uncounted_udeg = 0
        return self._check_slip()

    def _is_excused(self, speed: int, emf_mv: int, drop_mv: int) -> bool:
        """Under load, a wrong resistance can hide the sign of a small back-EMF.

        That excuses one backward count, as at a stop, but a run of them only once a runaway would
        have shown.
        """
        is_running_away = self._was_backward and self._silent_ms < _RUNAWAY_MS
        if not speed or is_running_away or self._certain_ms:
            return False
        return abs(emf_mv) < self._slack_mv(drop_mv, _NOISY_PERCENT)

    def _follow_silence(self, sudden_mv: int, change_mv: int) -> None:
        """Add up the angle that is lost while the encoder does not count, or counts backward.

        A dropout gives a sudden mismatch, and a wrong resistance a steady one. A stalled motor does
        not count either, so a mismatch within the readings' errors is not taken for slip.
        """
        step_udeg, slack_mv = self._speed_of(sudden_mv), self._slack_mv(change_mv, _NOISY_PERCENT)
        is_proven = abs(self._dropout_udeg) >= WARNING_SLIP_UDEG  # Then only a count ends it.
        if is_proven or abs(sudden_mv) > self._sudden_slack_mv + slack_mv:
            self._certain_ms = _CERTAIN_MS
        if self._certain_ms:
            self._certain_ms -= 1
            self._dropout_udeg += self._crept_udeg + step_udeg
            self._motor.slip_udeg += self._crept_udeg + step_udeg
            self._crept_udeg = 0
            return
        self._crept_udeg += step_udeg
        self._silent_ms += 1
        if self._silent_ms == _WINDOW_MS:
            self.is_suspect |= abs(self._crept_udeg) > self._creep_udeg
            # A suspect creep is kept, since the dropout may yet become certain.
            self._crept_udeg = clamp(self._crept_udeg, _MOST_SLIP_UDEG) * self.is_suspect
            self._silent_ms = 0

    def _was_turning_all_along(self, speed: int, drop_mv: int) -> bool:
        """True if the counts return faster than a motor at rest could have sped up."""
        reachable_mv = 2 * self._count_mv + abs(drop_mv) // _SOONEST_SPEED_MS
        is_same_way = (self._crept_udeg > 0) == (speed > 0)
        is_return = is_same_way and not self._was_backward
        return is_return and abs(self._motor.back_emf_mv(speed)) > reachable_mv

    def _end_silence(self) -> None:
        if self.is_suspect:  # It was sound, so these readings are less exact than was thought.
            self._creep_udeg = min(2 * self._creep_udeg, _MOST_CREEP_UDEG)
        self.is_suspect, self._certain_ms = False, 0
        self._silent_ms = self._crept_udeg = self._dropout_udeg = 0

    def _is_long_dropout(self) -> bool:
        """The slip has reached its limit, and mostly in one go."""
        slip_udeg = abs(self._motor.slip_udeg)
        return slip_udeg >= _MOST_SLIP_UDEG and abs(self._dropout_udeg) > slip_udeg * 3 // 4

    def _slack_mv(self, drop_mv: int, percent: int) -> int:
        return self._count_mv + abs(drop_mv) * percent // 100

    def _check_slip(self) -> int:
        motor = self._motor
        if abs(motor.slip_udeg) < _MOST_SLIP_UDEG:
            return codes.FAULT_NONE
        motor.lose_zero()
        return codes.FAULT_COUNTS_LOST

    def _speed_of(self, emf_mv: int) -> int:
        return emf_mv * UDEG_PER_MRAD // self._motor.settings.back_emf_mv_s_per_rad
