"""A DC motor and its gearbox, as seen from the output shaft."""

from eelbot.model.robot.hardware import MotorTable

from ..constants import STEP_S

# Below this speed dry friction turns viscous, so that it has a slope to be implicit in.
_STICKING_RAD_S = 0.02


class Gearmotor:
    """One step is `connect`, `load`, the mechanism's own solution, then `finish`."""

    def __init__(self, motor: MotorTable) -> None:
        self.angle_rad = 0.0
        self.speed_rad_s = 0.0
        self.shaft_w = 0.0  # over the last step, after friction
        self.drawn_w = 0.0  # over the last step; braking returns nothing to the battery
        self.friction_nm = motor.back_emf_v_s_per_rad * motor.no_load_a  # with no load
        self._resistance_ohm = motor.resistance_ohm
        self._winding_siemens = 1.0 / motor.resistance_ohm
        self._nm_per_a = motor.back_emf_v_s_per_rad
        self._gear_loss = 1.0 - motor.gear_efficiency
        self._rotor_kg_m2 = motor.rotor_kg_m2 * motor.gear_ratio**2
        self._volts = 0.0
        self._siemens = 0.0
        self._drag_nm_s = 0.0
        self._rotor_rad_s = 0.0

    def stall_nm(self, volts: float) -> float:
        """Before friction."""
        return self._nm_per_a * volts / self._resistance_ohm

    def current_a(self, volts: float) -> float:
        return (volts - self._nm_per_a * self.speed_rad_s) / self._resistance_ohm

    def connect(self, volts: float, is_connected: bool) -> None:
        self._volts = volts
        self._siemens = self._winding_siemens if is_connected else 0.0

    def load(self) -> tuple[float, float]:
        """The torque if the speed holds, and the inertia that resists a change of speed."""
        speed, nm_per_a = self.speed_rad_s, self._nm_per_a
        motor_nm = nm_per_a * self._siemens * (self._volts - nm_per_a * speed)
        # As a factor on the torque, the gear loss would make energy when the shaft is back-driven.
        friction_nm = self.friction_nm + self._gear_loss * abs(motor_nm)
        self._drag_nm_s = friction_nm / max(abs(speed), _STICKING_RAD_S)
        # A linkage's ratio has changed since the last step, and the rotor has yet to follow.
        catch_up_nm = self._rotor_kg_m2 * (speed - self._rotor_rad_s) / STEP_S
        damping_nm_s = self._drag_nm_s + nm_per_a * nm_per_a * self._siemens
        torque_nm = motor_nm - self._drag_nm_s * speed - catch_up_nm
        return torque_nm, self._rotor_kg_m2 + STEP_S * damping_nm_s

    def finish(self, speed_rad_s: float) -> None:
        """Account for a step that was taken at this speed."""
        current_a = self._siemens * (self._volts - self._nm_per_a * speed_rad_s)
        self.shaft_w = (self._nm_per_a * current_a - self._drag_nm_s * speed_rad_s) * speed_rad_s
        self.drawn_w = max(self._volts * current_a, 0.0)
        self.speed_rad_s = self._rotor_rad_s = speed_rad_s
