"""How a swim begins and ends: a return to straight before the gait, and the ease after it."""

from ..fixed import largest, slew, zeros
from ..motors import Motors
from ..servo import STRIDE_TICKS, Servos
from ..viper import const
from .gait import Gait

_RETURN_UDEG_PER_MS = const(30_000)
# The setpoints are straight long before these times. Holding them there stills the body, whose
# swing would bend it again, and lets all nodes go off together.
_GENTLE_BEND_UDEG = const(8_000_000)
_GENTLE_EASE_MS = const(1900)
_LONGEST_EASE_MS = const(3900)


class Motion:
    def __init__(self, gait: Gait, motors: Motors, servos: Servos) -> None:
        self._gait = gait
        self._motors = motors
        self._servos = servos
        self._straight = zeros(motors.count)
        self._return_step = zeros(motors.count)
        self.is_returning = False
        self._ease_left_ms = 0

    def start(self) -> None:
        """Begin from where the joints are, which is anywhere after a coast."""
        self._servos.engage()
        angle, n = self._motors.angle_udeg, self._motors.count
        # All cranks arrive together. That line stays inside the box; one to the gait might not.
        strides = largest(angle, n) // (_RETURN_UDEG_PER_MS * STRIDE_TICKS) + 1
        for m in range(n):
            self._return_step[m] = abs(angle[m]) // strides + 1
        self.is_returning = True

    def ease(self) -> None:
        self._gait.fade_out()
        is_gentle = self._gait.bend_udeg() <= _GENTLE_BEND_UDEG and not self.is_returning
        self._ease_left_ms = _GENTLE_EASE_MS if is_gentle else _LONGEST_EASE_MS

    def return_to_straight(self) -> None:
        """Call once a stride while `is_returning`, in place of the gait."""
        short = slew(self._servos.goal_udeg, self._straight, self._return_step, self._motors.count)
        self.is_returning = short > 0

    def is_eased(self) -> bool:
        """Call once a stride while easing."""
        self._ease_left_ms -= STRIDE_TICKS
        return self._ease_left_ms <= 0
