"""The wrist's kinematics, after Boyer et al. 2009. docs/guides/wrist.md derives the formulas.

Numbers are in fixed point, and lengths are in cranks.
"""

from ..fixed import ONE, atan, clamp, cos, div, mul, sin, sqrt
from ..settings import Settings

_DORSAL = -1  # the sides of the two legs
_VENTRAL = 1
PASSES = 8  # of `approach` settle it from any start
_MOST_MISS_UDEG = 2_000_000  # The stops give a little, and the zero may be offset by a degree.


class Pose:
    def __init__(self, yaw_udeg: int = 0, pitch_udeg: int = 0, roll_udeg: int = 0) -> None:
        self.yaw_udeg = yaw_udeg
        self.pitch_udeg = pitch_udeg
        self.roll_udeg = roll_udeg


def stops_of(settings: Settings, margin_udeg: int = 0) -> Pose:
    """The corner of the joint box."""
    stops_mdeg = settings.yaw_stop_mdeg, settings.pitch_stop_mdeg, settings.roll_stop_mdeg
    return Pose(*[1000 * stop_mdeg - margin_udeg for stop_mdeg in stops_mdeg])


class Kinematics:
    def __init__(self, settings: Settings) -> None:
        self.cranks_udeg = [0, 0, 0]  # q1, q2 and q3: the result of either method
        self._rod = div(settings.rod_ratio_ppm, 1_000_000)
        self._stops = stops_of(settings)
        self._guess = Pose()

    def solve(self, pose: Pose) -> None:
        """The inverse kinematics, of a pose within the joint box."""
        sin_yaw, cos_yaw = sin(pose.yaw_udeg), cos(pose.yaw_udeg)
        sin_pitch, cos_pitch = sin(pose.pitch_udeg), cos(pose.pitch_udeg)
        sin_roll, cos_roll = sin(pose.roll_udeg), cos(pose.roll_udeg)
        for leg in range(2):
            side = _VENTRAL if leg else _DORSAL
            # The rod meets the platform at (x, y, z) = Rx(roll) Ry(pitch) Rz(yaw) (0, 1, side).
            x = side * sin_pitch - mul(cos_pitch, sin_yaw)
            unrolled_z = side * cos_pitch + mul(sin_pitch, sin_yaw)
            y = mul(cos_roll, cos_yaw) - mul(sin_roll, unrolled_z)
            z = mul(sin_roll, cos_yaw) + mul(cos_roll, unrolled_z)
            self.cranks_udeg[leg] = self._crank_udeg(side, x, y, z)
        self.cranks_udeg[2] = pose.roll_udeg  # The third motor turns the roll axis itself.

    def _crank_udeg(self, side: int, x: int, y: int, z: int) -> int:
        """With t = tan(q / 2), a leg closes when (G + y) t^2 + 2 P t + (G - y) = 0."""
        p = self._rod + x
        g = 2 * ONE + mul(self._rod, x) - side * z
        discriminant = mul(p, p) + mul(y, y) - mul(g, g)  # It is positive all over the joint box.
        # The root that is 0 when straight, in the form whose denominator cannot cancel.
        t = div(y - g, p + sqrt(discriminant))
        return 2 * atan(t)

    def approach(self, q1_udeg: int, q2_udeg: int, q3_udeg: int) -> bool:
        """One pass of the forward kinematics, within the box. True if it is near these cranks.

        To first order the cranks are a differential. So each pass corrects the last guess by that
        rule, and the inverse kinematics says what is left.
        """
        guess, stops, cranks = self._guess, self._stops, self.cranks_udeg
        guess.roll_udeg = clamp(q3_udeg, stops.roll_udeg)
        self.solve(guess)
        miss_1, miss_2, miss_3 = q1_udeg - cranks[0], q2_udeg - cranks[1], q3_udeg - cranks[2]
        # Less than half, since near a corner the cranks move twice as fast as the joint.
        guess.yaw_udeg = clamp(guess.yaw_udeg + (miss_1 + miss_2) * 3 // 8, stops.yaw_udeg)
        guess.pitch_udeg = clamp(guess.pitch_udeg + (miss_1 - miss_2) * 3 // 8, stops.pitch_udeg)
        return max(abs(miss_1), abs(miss_2), abs(miss_3)) <= _MOST_MISS_UDEG
