"""Read the settings that an image of release 0.1 was built with.

That release stored a setting without the robot file's value, and its boards carry no robot file.
Only its image shows whether a new file changes that value.
"""

import json

from eelbot.live.settings.stored import Place, values_of
from eelbot.model.robot.settings import BoardSettings

# Its settings file has a line for each board, with shortened keys. These are their names.
_HEAD = """
    node nodes vertebrae vertebrae_per_node rod_ratio_ppm yaw_stop_mdeg pitch_stop_mdeg
    roll_stop_mdeg current_range_ma supply_range_mv depth_limit_mm cell_warn_mv cell_flat_mv
    hull_low_pa hull_high_pa heading_kp_milli heading_ki_milli most_bend_mdeg depth_kp_mdeg_per_m
    depth_ki_mdeg_per_m most_pitch_mdeg pitch_to_fins_milli pitch_to_bend_milli roll_to_fins_milli
    depth_zero_mm battery_nominal_mv battery_range_ma fin_stop_mdeg link_baud
"""
_MOTOR = """
    channel drive_sign encoder_sign counts_per_turn back_emf_mv_s_per_rad kp_v_per_rad
    ki_v_per_rad_s kd_mv_s_per_rad feed_forward_milli resistance_mohm current_limit_ma
    rated_current_ma homing_current_ma zero_offset_mdeg
"""


def built_values(settings_file: bytes, node: int) -> dict[Place, int]:
    """Empty if the file is not of that release."""
    try:
        board, motors, _ = json.loads(settings_file.splitlines()[max(node - 1, 0)])
        own = {} if node else _named(board, _HEAD)
        return values_of(BoardSettings(own, [_named(motor, _MOTOR) for motor in motors]))
    except (LookupError, ValueError, TypeError, AttributeError):
        return {}


def _named(values: dict[str, int], names: str) -> dict[str, int]:
    return dict(zip(names.split(), values.values(), strict=True))
