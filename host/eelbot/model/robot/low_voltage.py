"""Scale what suits a 37 V pack and the default motor to a pack of under 10 V and its motors.

From 10 V up nothing is scaled, so that a robot file which leaves these keys out keeps its meaning.
"""

import math
from typing import TypeVar

from .body import BatteryTable
from .hardware import BoardsTable, MotorTable

LOW_V = 10.0
GAINS = ("kp_v_per_rad", "ki_v_per_rad_s", "kd_v_s_per_rad")
CURRENTS = ("current_limit_a", "rated_current_a", "homing_current_a")

_MEASURED_SHARE = 0.8  # of the ADC's range: a limit holds only if a current past it can be seen
_COUNT_SHARE = 0.25  # of the rated current: the most that one count of the encoder may kick
_BRAKED_RAD = 0.04  # the error that it closes with no overshoot, as the default motor does
_KICK_PER_S = 375  # the speed that the servo's filter makes of one count in a tick, in counts
_NOISE_SHARE = 0.003  # of the ADC's range: four times the assumed rms noise of a current
_LEAST_SUPPLY_V = 5.0
_JAM_DEG = 0.15  # that the pulses of the jam test must move a motor

_Motor = TypeVar("_Motor", bound=MotorTable)


def is_low(battery: BatteryTable) -> bool:
    return battery.nominal_v < LOW_V


def with_suited_defaults(motor: _Motor, battery: BatteryTable, boards: BoardsTable) -> _Motor:
    """The motor, with suited values for the winding, currents and gains that the file omits."""
    if not is_low(battery):
        return motor
    motor = _filled(motor, _suited_winding(battery))
    motor = _filled(motor, _suited_currents(motor, boards))
    return _filled(motor, suited_gains(motor))


def _filled(motor: _Motor, values: dict[str, float]) -> _Motor:
    left_out = values.keys() - motor.model_fields_set
    return motor.model_copy(update={key: values[key] for key in left_out})


def _suited_winding(battery: BatteryTable) -> dict[str, float]:
    """The default motor with fewer turns of thicker wire, so that it is as fast on this pack."""
    usual, turns = MotorTable(), battery.nominal_v / BatteryTable().nominal_v
    return {
        "resistance_ohm": round(usual.resistance_ohm * turns**2, 2),
        "torque_nm_per_a": round(usual.torque_nm_per_a * turns, 5),
        "no_load_a": round(usual.no_load_a / turns, 4),
    }


def _suited_currents(motor: MotorTable, boards: BoardsTable) -> dict[str, float]:
    """Those that heat its winding no more than the default motor's, and fit any that are given."""
    usual = MotorTable()
    shares = [
        math.sqrt(usual.resistance_ohm / motor.resistance_ohm),
        _MEASURED_SHARE * boards.current_range_a / usual.current_limit_a,
    ]
    given = motor.model_fields_set & {"current_limit_a", "rated_current_a"}
    shares += (getattr(motor, key) / getattr(usual, key) for key in given)
    return {key: round(max(min(shares), 1) * getattr(usual, key), 3) for key in CURRENTS}


def suited_gains(motor: MotorTable) -> dict[str, float]:
    """Those that give it the default loop's speed and damping, if its encoder is fine enough."""
    usual = MotorTable()
    share = motor.back_emf_v_s_per_rad / usual.back_emf_v_s_per_rad
    kp = share * usual.kp_v_per_rad
    kd = share * usual.kd_v_s_per_rad * math.sqrt(_time_constant_s(motor) / _time_constant_s(usual))
    kp = min(kp, most_kp_to_brake(motor, kd))
    calm = min(quiet_share(motor, kp, kd), 1)
    kp, kd = min(calm * kp, 20_000), min(calm * kd, 200)
    ki = kp * usual.ki_v_per_rad_s / usual.kp_v_per_rad
    return dict(zip(GAINS, (float(round(kp)), float(round(ki)), round(kd, 3)), strict=True))


def most_kp_to_brake(motor: MotorTable, kd: float) -> float:
    """A heavy rotor must be able to brake from the speed at which the loop closes an error."""
    braking_rad_s2 = motor.current_limit_a * _rad_s2_per_a(motor)
    return kd * math.sqrt(2 * braking_rad_s2 / _BRAKED_RAD)


def quiet_share(motor: MotorTable, kp: float, kd: float) -> float:
    """Of those gains: the most at which the encoder's counts do not shake the motor."""
    kick_a = (kp + _KICK_PER_S * kd) / motor.counts_per_rad / motor.resistance_ohm
    return _COUNT_SHARE * motor.rated_current_a / kick_a


def _time_constant_s(motor: MotorTable) -> float:
    """In which a free motor nears the speed of its voltage."""
    return motor.resistance_ohm * motor.rotor_kg_m2 / motor.torque_nm_per_a**2


def _rad_s2_per_a(motor: MotorTable) -> float:
    """Of a free crank."""
    return motor.gear_efficiency * motor.torque_nm_per_a / (motor.rotor_kg_m2 * motor.gear_ratio)


def slack_share(motor: MotorTable, battery: BatteryTable, boards: BoardsTable) -> float:
    """Of the volts by which the encoder check lets a 37 V motor differ from its back-EMF."""
    if not is_low(battery):
        return 1.0
    noise_v = _NOISE_SHARE * boards.current_range_a * motor.resistance_ohm
    return min(max(battery.nominal_v / BatteryTable().nominal_v, noise_v), 1.0)


def least_supply_v(battery: BatteryTable) -> float:
    """A board takes its supply to be at least this, which is well under a flat pack's."""
    return _LEAST_SUPPLY_V * min(battery.nominal_v / LOW_V, 1)


def longer_pulse_s(motor: MotorTable, battery: BatteryTable) -> float:
    """What a pulse of the jam test needs beyond its usual length: for play, and a slow motor."""
    way_rad = math.radians(motor.backlash_deg + _JAM_DEG * is_low(battery))
    empty_v = battery.resting_v[0]
    current_a = min(empty_v / motor.resistance_ohm, motor.rated_current_a, motor.current_limit_a)
    speeding_up_s = math.sqrt(2 * way_rad / (current_a * _rad_s2_per_a(motor)))
    return max(way_rad * motor.back_emf_v_s_per_rad / empty_v, speeding_up_s)
