"""A gearmotor's power, from what its board measures and the robot file's constants."""

import numpy as np

from eelbot.logs.trace import Series
from eelbot.model.robot import Robot
from eelbot.model.robot.drive import Motor
from eelbot.protocol.frames import HEAD_FINS

from .capture import Capture
from .series import GAP_S, rates


def shaft_w(motor: Motor, current_a: Series, speed_rad_s: Series) -> Series:
    """After the gears' friction, without which it would read about twice too high."""
    torque_nm = motor.back_emf_v_s_per_rad * current_a
    no_load_nm = motor.back_emf_v_s_per_rad * motor.no_load_a
    friction_nm = no_load_nm + (1 - motor.gear_efficiency) * np.abs(torque_nm)
    return np.asarray(torque_nm * speed_rad_s - friction_nm * np.abs(speed_rad_s))


def drawn_w(voltage_v: Series, current_a: Series) -> Series:
    """Braking returns nothing to the battery."""
    return np.maximum(voltage_v * current_a, 0)


def fins_drawn_w(capture: Capture, robot: Robot) -> tuple[Series, Series]:
    """Times and powers. The fins report no voltage, so it comes from the motor's equation."""
    fins = capture.read(HEAD_FINS)
    t_s, total_w = fins["t_s"], np.zeros(len(fins["t_s"]))
    for number, side in enumerate(("port", "starboard"), 1):
        motor, current_a = robot.motor_at(0, number), fins[f"{side}_current"]
        speed_rad_s = rates(t_s, t_s, np.radians(fins[side])[:, None], GAP_S)[:, 0]
        back_v = motor.back_emf_v_s_per_rad * np.nan_to_num(speed_rad_s)
        total_w += drawn_w(motor.resistance_ohm * current_a + back_v, current_a)
    return t_s, np.where(fins["drive"] > 0, total_w, 0)
