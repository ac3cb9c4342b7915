"""Mix the pilot's four axes and the gait sliders into the sticks that the robot is sent."""

from dataclasses import replace

from eelbot.model.robot import Robot
from eelbot.protocol.sticks import Sticks

from ..messages import Axes
from .presets import GaitValues

_FULL_WAVE_THROTTLE = 0.25  # Below this the wave shrinks too, so that the body glides straight.
_ASTERN_SHARE = 0.75  # of the frequency. Backing is hard work, and the head would slow it anyway.
_MOST_YAW_DEG, _MOST_CURL_DEG = 10.0, 96.0  # of each joint, and of the whole body
_MOST_PITCH_DEG, _MOST_ARCH_DEG = 1.5, 12.0  # likewise
_FIN_PITCH_SHARE, _FIN_ROLL_SHARE = 0.6, 0.35  # of the fins' travel


def mix(axes: Axes, gait: GaitValues, robot: Robot) -> Sticks:
    # Astern every surface works the other way round. The sticks should not.
    ahead = -1 if axes.throttle < 0 else 1
    turn, climb, roll = (ahead * axis for axis in (axes.turn, axes.climb, axes.roll))
    return replace(
        Sticks(**gait),
        frequency_hz=axes.throttle * gait["frequency_hz"] * (1 if ahead > 0 else _ASTERN_SHARE),
        amplitude_deg=min(abs(axes.throttle) / _FULL_WAVE_THROTTLE, 1) * gait["amplitude_deg"],
        yaw_bend_deg=turn * min(_MOST_YAW_DEG, _MOST_CURL_DEG / robot.vertebrae),
        pitch_bend_deg=climb * min(_MOST_PITCH_DEG, _MOST_ARCH_DEG / robot.vertebrae),
        fin_pitch_deg=climb * _FIN_PITCH_SHARE * robot.fins.stop_deg,
        fin_roll_deg=roll * _FIN_ROLL_SHARE * robot.fins.stop_deg,
    )
