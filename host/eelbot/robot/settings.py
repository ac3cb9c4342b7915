"""From the robot file to the integers that each board's firmware starts with."""

from typing import NamedTuple

from .description import Robot


class BoardSettings(NamedTuple):
    board: dict[str, int]
    motors: list[dict[str, int]]


def board_settings(robot: Robot, node: int) -> BoardSettings:
    """The settings of a node, or with 0 of the head."""
    boards, wrist = robot.boards, robot.wrist
    board: dict[str, float] = {
        "node": node,
        "nodes": robot.nodes,
        "vertebrae": robot.vertebrae,
        "vertebrae_per_node": robot.vertebrae_per_node,
        "current_range_ma": 1000 * boards.current_range_a,
        "supply_range_mv": 1000 * boards.supply_range_v,
    }
    if node == 0:
        board |= {
            "battery_range_ma": 1000 * boards.battery_range_a,
            "fin_stop_mdeg": 1000 * robot.fins.stop_deg,
            "link_baud": boards.link_baud,
        }
    else:
        board |= {
            "first_vertebra": robot.vertebrae_of(node)[0],
            "rod_ratio_ppm": 1e6 * wrist.ratio,
            "yaw_stop_mdeg": 1000 * wrist.yaw_stop_deg,
            "pitch_stop_mdeg": 1000 * wrist.pitch_stop_deg,
            "roll_stop_mdeg": 1000 * wrist.roll_stop_deg,
        }
    wiring = zip(robot.motors_of(node), robot.channels_of(node), strict=True)
    motors = [_motor_settings(robot, *place, channel) for place, channel in wiring]
    return BoardSettings(_rounded(board), motors)


def _motor_settings(robot: Robot, vertebra: int, number: int, channel: int) -> dict[str, int]:
    motor = robot.motor_at(vertebra, number)
    return _rounded(
        {
            "channel": channel,
            "drive_sign": motor.drive_sign,
            "encoder_sign": motor.encoder_sign,
            "counts_per_turn": motor.encoder_counts * motor.gear_ratio,
            "resistance_mohm": 1000 * motor.resistance_ohm,
            "current_limit_ma": 1000 * motor.current_limit_a,
            "kp_v_per_rad": motor.kp_v_per_rad,
            "ki_v_per_rad_s": motor.ki_v_per_rad_s,
            "kd_mv_s_per_rad": 1000 * motor.kd_v_s_per_rad,
            "feed_forward_mv_s_per_rad": 1000 * motor.feed_forward * motor.back_emf_v_s_per_rad,
        }
    )


def _rounded(settings: dict[str, float]) -> dict[str, int]:
    return {name: round(value) for name, value in settings.items()}
