"""Whether a step would press on a stop."""

import numpy as np

from eelbot.common.errors import EelError
from eelbot.model.robot import Robot
from eelbot.model.robot.kinematics import possible_poses

from .client import ProbeClient
from .motors import WiredMotor

_REACH = 1.25  # times the step, for its overshoot
_NOTICED_DEG = 0.05  # A joint that rests on its stop is no reason not to move another.


def check_room(client: ProbeClient, robot: Robot, motor: WiredMotor, step_deg: float) -> bool:
    """Raise if it would. False if that is not known, because the motor has no zero."""
    place = (motor.number - 1) % 3 if motor.node else 0
    numbers = range(motor.number - place, motor.number - place + (3 if motor.node else 1))
    readings = [client.read_motor(motor.node, number) for number in numbers]
    if not readings[0].is_homed:
        return False
    angles_deg = np.array([[reading.angle_deg for reading in readings]] * 2)
    angles_deg[1, place] += _REACH * step_deg
    if motor.node:
        angles_deg, stops_deg = possible_poses(angles_deg, robot), np.degrees(robot.wrist.stops_rad)
    else:
        stops_deg = np.array([robot.fins.stop_deg])
    before, after = np.abs(angles_deg)
    if not ((after <= stops_deg) | (after <= before + _NOTICED_DEG)).all():
        raise EelError(
            f"{motor.name}: a step of {step_deg:g} degrees from {readings[place].angle_deg:.1f} "
            "would press on a stop; step the other way, or less"
        )
    return True
