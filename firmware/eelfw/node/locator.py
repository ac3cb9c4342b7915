"""Find the pose in the joint box that the cranks' counts stand for, or that there is none.

To first order the cranks are a differential, so each pass corrects the guess by that rule, and
the true inverse kinematics says what is left.
"""

from array import array

from ..fixed import clear, zeros
from ..viper import const, micropython, ptr32
from .wrist import Wrists

PASSES = const(8)
_HALF = const(1 << 29)
_MASK = const((1 << 30) - 1)
_MOST_MISS_UDEG = const(2_000_000)  # The stops give a little, and the zero may be offset by 1.


@micropython.viper
def _correct(pose: ptr32, cranks: ptr32, angle: ptr32, stops: ptr32, n: int) -> int:
    """Return a bit for each wrist whose counts were far from its guess."""
    far = 0
    for m in range(n):
        first = m // 3 * 3
        miss = ((angle[m] - cranks[m] + _HALF) & _MASK) - _HALF
        if miss > _MOST_MISS_UDEG or miss < -_MOST_MISS_UDEG:
            far |= 1 << m // 3
        if m - first < 2:
            q1 = ((angle[first] - cranks[first] + _HALF) & _MASK) - _HALF
            q2 = ((angle[first + 1] - cranks[first + 1] + _HALF) & _MASK) - _HALF
            # Less than half, since near a corner the cranks move twice as fast as the joint.
            miss = ((q1 + q2 if m == first else q1 - q2) >> 3) * 3
        guess = (((pose[m] + _HALF) & _MASK) - _HALF) + miss
        stop = stops[m - first]
        pose[m] = stop if guess > stop else guess if guess > -stop else -stop
    return far


class Locator:
    def __init__(self, settings: "dict[str, int]", wrists: Wrists, angle_udeg: ptr32) -> None:
        self._count = len(angle_udeg)
        self.cranks_udeg = zeros(self._count)  # of the last guess, which is in the box
        self._pose_udeg = zeros(self._count)
        self._wrists = wrists
        self._angle_udeg = angle_udeg
        axes = ("yaw", "pitch", "roll")
        self._stops_udeg = array("i", [1000 * settings[axis + "_stop_mdeg"] for axis in axes])

    def reset(self) -> None:
        clear(self._pose_udeg, self._count)

    def step(self) -> int:
        """After PASSES of these, the result is a bit for each wrist whose counts are impossible."""
        pose, cranks = self._pose_udeg, self.cranks_udeg
        self._wrists.solve(pose, cranks)
        return _correct(pose, cranks, self._angle_udeg, self._stops_udeg, self._count)
