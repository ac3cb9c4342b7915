"""Where the setpoints come from: first a return to straight, then the gait, at last the ease."""

from ..fixed import largest, slew, zeros
from ..motors import Motors
from ..servo import STRIDE_TICKS, Servos
from ..viper import const
from .gait import Gait
from .wrist import Wrists

_RETURN_UDEG_PER_MS = const(30_000)
_STRAIGHT_UDEG = const(500_000)
# Water can hold a joint back for long; the motors go off by these times all the same.
_GENTLE_BEND_UDEG = const(8_000_000)
_GENTLE_EASE_MS = const(1900)
_LONGEST_EASE_MS = const(3900)


class Motion:
    """Once a stride, `pose` and then `solve` give the servos their next goal."""

    def __init__(self, settings: "dict[str, int]", motors: Motors, servos: Servos) -> None:
        self.gait = Gait(settings, motors.count // 3)
        self._wrists = Wrists(settings, motors.count // 3)
        self._motors = motors
        self._servos = servos
        self._straight = zeros(motors.count)
        self._return_step = zeros(motors.count)
        self._is_returning = False
        self._ease_left_ms = 0

    def start(self) -> None:
        """Begin from where the joints are, which is anywhere after a coast."""
        self._servos.engage()
        angle, n = self._motors.angle_udeg, self._motors.count
        # All cranks arrive together. That line stays inside the box; one to the gait might not.
        strides = largest(angle, n) // (_RETURN_UDEG_PER_MS * STRIDE_TICKS) + 1
        for m in range(n):
            self._return_step[m] = abs(angle[m]) // strides + 1
        self._is_returning = True

    def ease(self) -> None:
        self.gait.fade_out()
        is_gentle = self.gait.bend_udeg() <= _GENTLE_BEND_UDEG and not self._is_returning
        self._ease_left_ms = _GENTLE_EASE_MS if is_gentle else _LONGEST_EASE_MS

    def pose(self, at_us: int) -> None:
        if not self._is_returning:
            self.gait.step(at_us)

    def solve(self) -> None:
        goal_udeg = self._servos.goal_udeg
        if self._is_returning:
            short = slew(goal_udeg, self._straight, self._return_step, self._motors.count)
            self._is_returning = short > 0
        else:
            self._wrists.solve(self.gait.pose_udeg, goal_udeg)

    def is_eased(self) -> bool:
        """Call once a stride while easing."""
        self._ease_left_ms -= STRIDE_TICKS
        if self._ease_left_ms <= 0:
            return True
        if self._is_returning or not self.gait.is_gone():
            return False
        return largest(self._motors.angle_udeg, self._motors.count) < _STRAIGHT_UDEG
