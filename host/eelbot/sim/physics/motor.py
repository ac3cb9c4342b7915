"""A DC motor and its gearbox, as seen from the output shaft."""

import math

from eelbot.model.robot.hardware import MotorTable

from ..constants import STEP_S

# Below this speed dry friction turns viscous, so that it has a slope to be implicit in.
STICKING_RAD_S = 0.02
_SHAFT_KG_M2 = (
    1e-6  # assumed: all that a loose crank takes with it, so that even a tiny fin has some
)


class Gearmotor:
    """One step is `connect`, `load`, the mechanism's own solution, then `finish`.

    With backlash, the motor either turns freely within the play, or is meshed with the crank at
    one flank. They meet without a bounce, and nothing is sprung, so the play can add no energy.
    """

    def __init__(self, motor: MotorTable) -> None:
        self.angle_rad = 0.0  # These two are the crank's.
        self.speed_rad_s = 0.0
        self.play_rad = 0.0  # by which the motor is ahead of it
        self.shaft_w = 0.0  # over the last step, after friction
        self.drawn_w = 0.0  # over the last step; braking returns nothing to the battery
        self.friction_nm = motor.back_emf_v_s_per_rad * motor.no_load_a  # with no load
        self._own_friction_nm = self.friction_nm  # Any more is a jam, which holds the crank.
        self._resistance_ohm = motor.resistance_ohm
        self._winding_siemens = 1.0 / motor.resistance_ohm
        self._nm_per_a = motor.back_emf_v_s_per_rad
        self._gear_loss = 1.0 - motor.gear_efficiency
        self._rotor_kg_m2 = motor.rotor_kg_m2 * motor.gear_ratio**2
        self._volts = 0.0
        self._siemens = 0.0
        self._drag_nm_s = 0.0
        self._rotor_rad_s = 0.0
        self._flank_rad = math.radians(motor.backlash_deg) / 2
        self._is_meshed = not motor.backlash_deg
        self._side = 0.0  # of the flank that it last met
        self._is_pressing = False  # on that flank, in the last step
        self._torque_nm = 0.0  # These two are the motor's own part of the last `load`.
        self._inertia_kg_m2 = 0.0

    def stall_nm(self, volts: float) -> float:
        """Before friction."""
        return self._nm_per_a * volts / self._resistance_ohm

    def own_rad_s(self) -> float:
        """The motor's speed, which within the play is not the crank's."""
        return self.speed_rad_s if self._is_meshed else self._rotor_rad_s

    def stepped_rad_s(self) -> float:
        """The motor's speed during the last step, before its linkage moved on."""
        return self._rotor_rad_s

    def current_a(self, volts: float) -> float:
        return (volts - self._nm_per_a * self.own_rad_s()) / self._resistance_ohm

    def drawn_w_per_v(self, supply_v: float) -> float:
        """How `drawn_w` rises with the supply's voltage, at the same duty and speed."""
        if not self.drawn_w:
            return 0.0
        return (self.drawn_w + self._siemens * self._volts * self._volts) / supply_v

    def connect(self, volts: float, is_connected: bool) -> None:
        self._volts = volts
        self._siemens = self._winding_siemens if is_connected else 0.0

    def load(self) -> tuple[float, float]:
        """The torque if the speed holds, and the inertia that resists a change of speed."""
        if self._flank_rad:
            return self._load_across_play()
        return self._load_at(self.speed_rad_s, self.friction_nm)

    def finish(self, speed_rad_s: float) -> None:
        """Account for a step that the crank has taken at this speed."""
        own_rad_s = self._follow_play(speed_rad_s) if self._flank_rad else speed_rad_s
        current_a = self._siemens * (self._volts - self._nm_per_a * own_rad_s)
        self.shaft_w = (self._nm_per_a * current_a - self._drag_nm_s * own_rad_s) * own_rad_s
        self.drawn_w = max(self._volts * current_a, 0.0)
        self.speed_rad_s, self._rotor_rad_s = speed_rad_s, own_rad_s

    def _load_at(self, speed: float, no_load_nm: float) -> tuple[float, float]:
        nm_per_a = self._nm_per_a
        motor_nm = nm_per_a * self._siemens * (self._volts - nm_per_a * speed)
        # As a factor on the torque, the gear loss would make energy when the shaft is back-driven.
        friction_nm = no_load_nm + self._gear_loss * abs(motor_nm)
        self._drag_nm_s = friction_nm / max(abs(speed), STICKING_RAD_S)
        # A linkage's ratio has changed since the last step, and the rotor has yet to follow.
        catch_up_nm = self._rotor_kg_m2 * (speed - self._rotor_rad_s) / STEP_S
        damping_nm_s = self._drag_nm_s + nm_per_a * nm_per_a * self._siemens
        torque_nm = motor_nm - self._drag_nm_s * speed - catch_up_nm
        return torque_nm, self._rotor_kg_m2 + STEP_S * damping_nm_s

    def _load_across_play(self) -> tuple[float, float]:
        speed = self.speed_rad_s
        self._is_meshed = self._is_pressing or self._meets_flank()
        jam_nm = max(self.friction_nm - self._own_friction_nm, 0.0)
        jam_nm_s = jam_nm / max(abs(speed), STICKING_RAD_S)
        torque_nm, inertia_kg_m2 = -jam_nm_s * speed, _SHAFT_KG_M2 + STEP_S * jam_nm_s
        if self._is_meshed:
            self._torque_nm, self._inertia_kg_m2 = self._load_at(speed, self._own_friction_nm)
            return torque_nm + self._torque_nm, inertia_kg_m2 + self._inertia_kg_m2
        return torque_nm, inertia_kg_m2

    def _meets_flank(self) -> bool:
        """Whether a free motor would do so by the middle of this step."""
        own_rad_s = self._rotor_rad_s
        self._torque_nm, self._inertia_kg_m2 = self._load_at(own_rad_s, self._own_friction_nm)
        closing_rad_s = self._free_rad_s() - self.speed_rad_s
        ahead_rad = self.play_rad + STEP_S / 2 * closing_rad_s
        if abs(ahead_rad) < self._flank_rad or ahead_rad * closing_rad_s <= 0.0:
            return False
        self._side = math.copysign(1.0, ahead_rad)
        return True

    def _free_rad_s(self) -> float:
        return self._rotor_rad_s + STEP_S * self._torque_nm / self._inertia_kg_m2

    def _follow_play(self, speed_rad_s: float) -> float:
        """The motor's speed in this step. A flank that had to pull lets go."""
        if not self._is_meshed:
            own_rad_s = self._free_rad_s()
            self.play_rad += STEP_S * (own_rad_s - speed_rad_s)
            return own_rad_s
        speeding_up_nm = self._inertia_kg_m2 * (speed_rad_s - self.speed_rad_s) / STEP_S
        self._is_pressing = self._side * (self._torque_nm - speeding_up_nm) > 0.0
        return speed_rad_s
