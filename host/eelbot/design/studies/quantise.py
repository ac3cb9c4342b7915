"""Round a stick's value as the robot does: to the steps of its frames, and within its stops."""

from eelbot.model.robot import Robot
from eelbot.protocol.sticks import STICKS

_STOP_MARGIN_DEG = 1  # as the firmware keeps them
_DEPTH_MARGIN_M = 0.3


def as_sent(key: str, value: float) -> float:
    step = STICKS[key].signal.step
    if key == "wavelength_vertebrae":  # The frames carry 360 over it.
        return 360 / (step * round(360 / value / step))
    return step * round(value / step)


def as_swum(robot: Robot, key: str, value: float) -> float:
    wrist = robot.wrist
    stops_deg = {
        "amplitude_deg": wrist.yaw_stop_deg,
        "yaw_bend_deg": wrist.yaw_stop_deg,
        "pitch_bend_deg": wrist.pitch_stop_deg,
        "twist_deg": wrist.roll_stop_deg,
        "fin_pitch_deg": robot.fins.stop_deg,
        "fin_roll_deg": robot.fins.stop_deg,
    }
    value = as_sent(key, value)
    if key in stops_deg:
        most = stops_deg[key] - _STOP_MARGIN_DEG
        value = max(-most, min(value, most))
    elif key == "depth_m":
        value = min(value, max(robot.limits.depth_m - _DEPTH_MARGIN_M, 0))
    return round(value, 4) + 0.0
