"""Drive one motor for bring-up: a jog in open loop, or a step that is captured.

Neither trusts the wiring. The voltage never exceeds the current's limit times the resistance.
"""

from array import array

from ..can.codes import VERDICT_DONE, VERDICT_FINISHED, VERDICT_RAN_AWAY, VERDICT_STALLED
from ..can.frame import in_steps
from ..fixed import clamp, slew
from .motor import Motor
from .servo import Servo

MOST_SAMPLES = 500
LEAD_SAMPLES = 10  # before the step
MOST_STEP_MDEG = 5000
ASTRAY_UDEG = 500_000  # A step ends once its error exceeds its size by this.
GAINS = 3  # kp, ki and kd, which are the first rows of a motor's settings
ALL_GAINS = 0b111

_MOST_SAMPLE = 32_000  # Samples have 16 bits.
_RAMP_MS = 64  # A sudden reversal would add the back-EMF to the voltage.
_LEAST_RAMP_MV = 20
_MOVED_UDEG = 100_000
_BLIND_MRAD = 52  # A motor whose encoder is silent gets the drive to turn this far: 3 degrees.


class MotorTest:
    def __init__(self, motors: "list[Motor]") -> None:
        self.motor = 0  # which one, from 0
        self.jog_ma = 0
        self.taken = 0  # samples
        self.gains_given = 0  # a bit for each; with all, a step uses them in place of the motor's
        self.positions_mdeg = array("h", [0] * MOST_SAMPLES)
        self.currents_ma = array("h", [0] * MOST_SAMPLES)
        # No guard watches these loops, since here a bad encoder is only a finding.
        self._servos = [Servo(motor) for motor in motors]
        # Apart from the settings, so that neither a swim nor the flash can ever get them.
        self._trial_gains = array("i", [0] * GAINS)
        self._length = 0
        self._start_udeg = 0
        self._step_udeg = 0
        self._mark_udeg = 0  # where the motor was last seen to move
        self._blind_mv_ms = 0  # its back-EMF since then, which tells how far it has turned
        self._silent_mv_ms = 0  # the drive that it has had since its last count

    def jog(self) -> None:
        """One tick of a jog."""
        motor = self._servos[self.motor].motor
        most_ma = min(motor.settings.homing_current_ma, motor.settings.current_limit_ma)
        wanted_mv = motor.ohmic_drop_mv(clamp(self.jog_ma, most_ma))
        motor.drive(slew(motor.drive_mv, wanted_mv, abs(wanted_mv) // _RAMP_MS + _LEAST_RAMP_MV))

    def give_gain(self, row: int, value: int) -> None:
        if row < GAINS and self._servos[0].motor.settings.row_allows(row, value):
            self._trial_gains[row] = value
            self.gains_given |= 1 << row

    def begin_step(self, step_mdeg: int, samples: int) -> None:
        servo = self._servos[self.motor]
        self._start_udeg = self._mark_udeg = servo.motor.angle_udeg
        self._step_udeg = 1000 * clamp(step_mdeg, MOST_STEP_MDEG)
        self._length = min(samples, MOST_SAMPLES)
        self.taken = self._blind_mv_ms = self._silent_mv_ms = 0
        servo.engage(self._start_udeg)

    def step(self) -> int:
        """One tick of the step. Return VERDICT_DONE to go on, or how it has ended."""
        servo = self._servos[self.motor]
        motor, verdict = servo.motor, self._judge(servo)
        if verdict != VERDICT_DONE:
            return verdict
        if self.taken >= self._length:
            return VERDICT_FINISHED
        moved_mdeg = in_steps(motor.angle_udeg - self._start_udeg, 1000)
        self.positions_mdeg[self.taken] = clamp(moved_mdeg, _MOST_SAMPLE)
        self.currents_ma[self.taken] = clamp(motor.current_ma, _MOST_SAMPLE)
        servo.jump_to(self._start_udeg + self.setpoint_udeg(self.taken))
        most_mv, gains = motor.ohmic_drop_mv(motor.settings.current_limit_ma), self._trial_gains
        if self.gains_given == ALL_GAINS:
            servo.step_with(gains[0], gains[1], gains[2], most_mv)
        else:
            servo.step(most_mv)
        self.taken += 1
        return VERDICT_DONE

    def setpoint_udeg(self, sample: int) -> int:
        return self._step_udeg if sample >= LEAD_SAMPLES else 0

    def release(self) -> None:
        self._servos[self.motor].release()

    def _judge(self, servo: Servo) -> int:
        motor, error_udeg, size_udeg = servo.motor, abs(servo.error_udeg), abs(self._step_udeg)
        if error_udeg > size_udeg + ASTRAY_UDEG:
            return VERDICT_RAN_AWAY
        is_near = error_udeg <= size_udeg // 4
        if is_near or abs(motor.angle_udeg - self._mark_udeg) > _MOVED_UDEG:
            self._mark_udeg, self._blind_mv_ms = motor.angle_udeg, 0
        if is_near or motor.speed_udeg_per_ms != 0:
            self._silent_mv_ms = 0
        # A heavy rotor gathers speed slowly, but it counts, and it makes little back-EMF meanwhile.
        self._blind_mv_ms += abs(motor.measured_emf_mv())
        self._silent_mv_ms += abs(motor.drive_mv)
        most_mv_ms = _BLIND_MRAD * motor.settings.back_emf_mv_s_per_rad
        is_stalled = max(self._blind_mv_ms, self._silent_mv_ms) > most_mv_ms
        return VERDICT_STALLED if is_stalled else VERDICT_DONE
