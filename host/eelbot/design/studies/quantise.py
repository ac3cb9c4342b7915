"""What the robot makes of a value of `[[at]]`. Its frames have steps, and its joints stops."""

from eelbot.model.robot import Robot
from eelbot.protocol.frames import OPERATOR_GAIT, OPERATOR_STEERING

_STEPS = {
    signal.name: signal.step for signal in (*OPERATOR_GAIT.signals, *OPERATOR_STEERING.signals)
}
_STOP_MARGIN_DEG = 1  # as the firmware keeps them
_DEPTH_MARGIN_M = 0.3


def as_sent(key: str, value: float) -> float:
    if key == "wavelength_vertebrae":
        return 360 / as_sent("lag_deg", 360 / value)
    step = _STEPS[key.rpartition("_")[0] or key]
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
