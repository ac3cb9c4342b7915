"""One motor's position loop: a PID with feed-forward and a current limit, once a millisecond."""

from ..can.codes import LIMIT_CURRENT, LIMIT_NONE, LIMIT_SUPPLY
from ..current_cut import STEPS
from ..fixed import ONE, UDEG_PER_MRAD, clamp, mul
from .motor import Motor

MOST_SPEED_UDEG_PER_MS = 800_000  # No motor is this fast.
_MOST_ERROR_UDEG = 4_000_000  # Past this, the drive is long saturated.
_MOST_INTEGRAL_UV = 50_000_000
_FULL_DRIVE_MV = 1_000_000  # More than any limit allows.


class Servo:
    """Set `target_udeg`, and call `step`, in every tick."""

    def __init__(self, motor: Motor, integral_share: int = ONE) -> None:
        self.motor = motor
        self.is_on = False
        self.is_homing = False  # This chooses the lower limit of current.
        self.is_cooling = False  # This limits the current to a little under the rated one.
        self.cut_steps = 0  # of the current limit, for the battery's sake
        self.braking_ms = 0  # for which it gives zero volts
        self.push = 0  # With 1 or -1, it drives that way as hard as the limits allow.
        self.target_udeg = 0
        self.error_udeg = 0
        self.limit = LIMIT_NONE  # what clips the drive
        self._integral_share = integral_share  # of the gain that the settings give
        self._last_target_udeg = 0
        self._speed_error = 0  # filtered, in udeg per ms
        self._integral_uv = 0

    def engage(self, angle_udeg: int) -> None:
        """Start to hold that angle, unless the loop is on already."""
        if not self.is_on:
            self.is_on = True
            self.jump_to(angle_udeg)
            self._speed_error = self._integral_uv = 0

    def jump_to(self, target_udeg: int) -> None:
        """Set a target that is a step, and so has no speed to feed forward."""
        self.target_udeg = self._last_target_udeg = target_udeg

    def release(self) -> None:
        """Zero volts, which brakes."""
        self.is_on = False
        self.push = self.braking_ms = self.error_udeg = 0
        self.limit = LIMIT_NONE
        self.motor.drive(0)

    def take_as_middle(self, angle_udeg: int) -> None:
        """Set the zero from the measured middle of the travel, and the robot file's offset."""
        origin_udeg = angle_udeg + 1000 * self.motor.settings.zero_offset_mdeg
        self.motor.set_angle(self.motor.angle_udeg - origin_udeg)
        self.jump_to(self.motor.angle_udeg)

    def step(self, most_mv: int = _FULL_DRIVE_MV) -> None:
        own = self.motor.settings
        self.step_with(own.kp_v_per_rad, own.ki_v_per_rad_s, own.kd_mv_s_per_rad, most_mv)

    def step_with(self, kp: int, ki: int, kd: int, most_mv: int) -> None:
        """The gains are in the units of the motor's settings."""
        if not self.is_on:
            return
        wanted_mv = self._pid_mv(kp, kd)
        if self.push:
            wanted_mv = self.push * _FULL_DRIVE_MV
        if self.braking_ms:
            self.braking_ms, most_mv = self.braking_ms - 1, 0
        self.motor.drive(self._limited_mv(wanted_mv, min(most_mv, self.motor.supply_mv)))
        self._integrate(ki)

    def _pid_mv(self, kp: int, kd: int) -> int:
        motor = self.motor
        speed = clamp(self.target_udeg - self._last_target_udeg, MOST_SPEED_UDEG_PER_MS)
        self._last_target_udeg = self.target_udeg
        self.error_udeg = self.target_udeg - motor.angle_udeg
        error = clamp(self.error_udeg, _MOST_ERROR_UDEG)
        speed_error = clamp(speed - motor.speed_udeg_per_ms, MOST_SPEED_UDEG_PER_MS)
        self._speed_error = (5 * self._speed_error + 3 * speed_error) // 8  # a 2 ms filter

        proportional = kp * error // UDEG_PER_MRAD
        integral = self._integral_uv // 1000
        derivative = kd * self._speed_error // UDEG_PER_MRAD
        feed_forward = motor.settings.feed_forward_milli * motor.back_emf_mv(speed) // 1000
        return proportional + integral + derivative + feed_forward

    def _integrate(self, ki: int) -> None:
        """Anti-windup: while the drive is clipped, the integral may only shrink."""
        error = clamp(self.error_udeg, _MOST_ERROR_UDEG)
        growth_uv = mul(ki, self._integral_share) * error // UDEG_PER_MRAD
        if self.limit == LIMIT_NONE or growth_uv * self._integral_uv < 0:
            self._integral_uv = clamp(self._integral_uv + growth_uv, _MOST_INTEGRAL_UV)

    def _limited_mv(self, wanted_mv: int, most_mv: int) -> int:
        """The current is the drive less the back-EMF, over the resistance. Limit that first."""
        motor = self.motor
        most_ma = motor.settings.current_limit_ma
        if self.is_homing:
            most_ma = min(most_ma, motor.settings.homing_current_ma)
        elif self.cut_steps and not self.push:  # Homing and the jam test need their current.
            most_ma -= most_ma * self.cut_steps // STEPS
        if self.is_cooling:
            most_ma = min(most_ma, motor.settings.rated_current_ma * 7 // 8)
        emf_mv = motor.measured_emf_mv()
        allowed_mv = emf_mv + clamp(wanted_mv - emf_mv, motor.ohmic_drop_mv(most_ma))
        drive_mv = clamp(allowed_mv, most_mv)
        if drive_mv != allowed_mv:
            self.limit = LIMIT_SUPPLY
        else:
            self.limit = LIMIT_NONE if allowed_mv == wanted_mv else LIMIT_CURRENT
        return drive_mv
