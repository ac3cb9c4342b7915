"""The two fins: port, then starboard. They obey the same modes as the wrists."""

from array import array

from .. import frames
from ..board import MotorPort
from ..fixed import clamp, slew, zeros
from ..motors import Motors
from ..servo import STRIDE_TICKS, Servos
from ..viper import const, ptr32

_FINS = const(2)
_MARGIN_UDEG = const(1_000_000)
_UDEG_PER_MS = const(60_000)
_EASE_MS = const(1900)


class Fins:
    def __init__(
        self, port: MotorPort, settings: "dict[str, int]", motors: "list[dict[str, int]]"
    ) -> None:
        self.drive = frames.DRIVE_UNHOMED
        self.motors = Motors(port, settings, motors)
        self._servos = Servos(self.motors, motors)
        self._most_udeg = 1000 * settings["fin_stop_mdeg"] - _MARGIN_UDEG
        self._wanted_udeg = zeros(_FINS)
        self._step_udeg = array("i", [_UDEG_PER_MS * STRIDE_TICKS] * _FINS)
        self._ease_left_ms = 0
        self._beat = 0

    def zero(self) -> None:
        if self.drive == frames.DRIVE_UNHOMED:
            self.motors.zero()
            self.drive = frames.DRIVE_OFF

    def step(self, mode: int, wanted: ptr32) -> None:
        """`wanted` holds the values of the operator's fin frame."""
        self.motors.sense()
        self._beat = beat = (self._beat + 1) % STRIDE_TICKS
        if mode == frames.MODE_STOP and self._servos.is_engaged:
            self._stop()
        if beat == 0:
            self.motors.sense_supply()
            self._plan(mode, wanted)
        if self._servos.is_engaged:
            self._servos.step(beat)

    def _plan(self, mode: int, wanted: ptr32) -> None:
        if mode == frames.MODE_RUN and self.drive != frames.DRIVE_UNHOMED:
            self._run(
                wanted[frames.OPERATOR_FINS_PITCH_UDEG], wanted[frames.OPERATOR_FINS_ROLL_UDEG]
            )
        elif self._servos.is_engaged:
            self._ease()
        slew(self._servos.goal_udeg, self._wanted_udeg, self._step_udeg, _FINS)

    def _run(self, pitch_udeg: int, roll_udeg: int) -> None:
        if self.drive == frames.DRIVE_OFF:
            self._servos.engage()
        self.drive = frames.DRIVE_RUNNING
        self._ease_left_ms = _EASE_MS
        self._wanted_udeg[0] = clamp(pitch_udeg + roll_udeg, self._most_udeg)
        self._wanted_udeg[1] = clamp(pitch_udeg - roll_udeg, self._most_udeg)

    def _ease(self) -> None:
        self.drive = frames.DRIVE_EASING
        self._wanted_udeg[0] = self._wanted_udeg[1] = 0
        self._ease_left_ms -= STRIDE_TICKS
        if self._ease_left_ms <= 0:
            self._stop()

    def _stop(self) -> None:
        self._servos.release()
        self.drive = frames.DRIVE_OFF
