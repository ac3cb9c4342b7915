"""A joint's passive torque: a damped spring between two stops."""

import math

from ..constants import STEP_S

_STOP_NM_PER_RAD = 2000.0
_STOP_DAMPING_S = 0.01
# A stronger motor than this gets stiffer stops, in proportion, so that they still hold it.
_STOP_RATING_NM = 8.0


class Spring:
    """A stop pushes and never pulls. `stall_nm` is the most that a motor can press into them."""

    def __init__(
        self,
        stiffness_nm_per_rad: float,
        damping_nm_s_per_rad: float,
        stop_rad: float = math.inf,
        stall_nm: float = 0.0,
    ) -> None:
        self.stiffness_nm_per_rad = float(stiffness_nm_per_rad)
        self.damping_nm_s_per_rad = float(damping_nm_s_per_rad)
        self.low_stop_rad = -float(stop_rad)
        self.high_stop_rad = float(stop_rad)
        self._stop_nm_per_rad = _STOP_NM_PER_RAD * max(1.0, stall_nm / _STOP_RATING_NM)

    def load(self, angle_rad: float, speed_rad_s: float) -> tuple[float, float]:
        """The torque if the speed holds, and the pivot inertia that makes the step implicit."""
        stiffness, damping = self.stiffness_nm_per_rad, self.damping_nm_s_per_rad
        ahead_rad = angle_rad + STEP_S * speed_rad_s
        torque_nm = -stiffness * ahead_rad - damping * speed_rad_s
        beyond_rad = ahead_rad - min(max(ahead_rad, self.low_stop_rad), self.high_stop_rad)
        stop_nm = -self._stop_nm_per_rad * (beyond_rad + _STOP_DAMPING_S * speed_rad_s)
        if stop_nm * beyond_rad < 0.0:
            torque_nm += stop_nm
            stiffness += self._stop_nm_per_rad
            damping += self._stop_nm_per_rad * _STOP_DAMPING_S
        return torque_nm, STEP_S * (damping + STEP_S * stiffness)
