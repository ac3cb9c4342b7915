"""No input makes the machine code trap, or leave another state than CPython does."""

import pytest

from eelbot import load_robot
from eelbot.compiler import State, freeze
from eelbot.model.robot.settings import board_settings
from eelfw.core.head.head import Head
from eelfw.core.node.node import Node
from eelfw.core.ports import FULL_DUTY, Io, Sensors, SerialPort
from support.targets import Host, Thumb
from support.torture import Torturer

STRONGEST = {
    "vertebrae": 48,
    "wrist": {"rod_mm": 90, "crank_mm": 30, "yaw_stop_deg": 35, "pitch_stop_deg": 14},
    "boards": {"current_range_a": 2, "supply_range_v": 60, "battery_range_a": 80},
    "motors": {
        "resistance_ohm": 500,
        "torque_nm_per_a": 0.2,
        "gear_ratio": 500,
        "encoder_counts": 40,
        "current_limit_a": 2,
        "kp_v_per_rad": 20000,
        "ki_v_per_rad_s": 20000,
        "kd_v_s_per_rad": 200,
        "feed_forward": 1.5,
        "drive_sign": -1,
        "encoder_sign": -1,
    },
}
FINEST = {
    "vertebrae": 3,
    "wrist": {"rod_mm": 60, "crank_mm": 30, "yaw_stop_deg": 45, "pitch_stop_deg": 8},
    "motors": {"encoder_counts": 10000, "resistance_ohm": 1, "kp_v_per_rad": 10},
}
COARSEST = {
    "vertebrae": 2,
    "motors": {"encoder_counts": 10, "gear_ratio": 2000, "rated_current_a": 0.01},
    "holds": {
        "heading_kp": 1,
        "heading_ki": 0.5,
        "depth_kp_deg_per_m": 100,
        "depth_ki_deg_per_m": 50,
        "pitch_to_fins": 10,
        "pitch_to_bend": 0.5,
        "roll_to_fins": 10,
    },
}
ROBOTS = {"default": {}, "strongest": STRONGEST, "finest": FINEST, "coarsest": COARSEST}


class HeadBoard:
    def __init__(self, robot):
        self.firmware = Head(Io(), SerialPort(), Sensors(), *board_settings(robot, 0))

    def tick(self, now_us: int) -> None:
        self.firmware.tick(now_us)
        self.firmware.link.transmit()


class NodeBoard:
    def __init__(self, robot):
        self.firmware = Node(Io(), *board_settings(robot, robot.nodes))

    def tick(self, now_us: int) -> None:
        self.firmware.tick(now_us)

    def close_loops(self, now_us: int) -> None:
        for servo in self.firmware.servos:
            servo.motor.sense()
        for guard in self.firmware._probe._guards:
            guard.check()
            guard.servo.step()


@pytest.fixture(scope="module", params=[Host, pytest.param(Thumb, marks=pytest.mark.slow)])
def code(request):
    """A board's machine code. For Thumb, that depends on the lengths of its lists."""
    compiled = {}

    def code_for(board):
        image = freeze(board)
        key = type(board), request.param is Thumb and tuple(image.references.items())
        if key not in compiled:
            methods = ["tick", *["close_loops"] * isinstance(board, NodeBoard)]
            compiled[key] = request.param(board, *methods)
        return compiled[key]

    return code_for


@pytest.mark.parametrize("robot", ROBOTS)
@pytest.mark.parametrize(
    "kind, script, method, ticks, least_driven",
    [
        (NodeBoard, Torturer.node, "tick", 5300, 1300),
        (HeadBoard, Torturer.head, "tick", 2300, 570),
        (NodeBoard, Torturer.servos, "close_loops", 600, 500),
        (NodeBoard, Torturer.probes, "tick", 720, 30),
    ],
)
def test_extreme_inputs(code, robot, kind, script, method, ticks, least_driven):
    plain, compiled = (kind(load_robot(ROBOTS[robot])) for _ in range(2))
    machine_code, state, driven = code(plain), State(compiled), 0
    torturers = [Torturer(board.firmware, seed=0) for board in (plain, compiled)]
    for board in (plain, compiled):
        board.firmware.zero()
    for tick in range(ticks):
        now_us, _ = (script(torturer, tick) for torturer in torturers)
        getattr(plain, method)(now_us)
        machine_code.call(state.memory, method, now_us)
        duties = plain.firmware.io.motors.duty_q12
        assert duties == compiled.firmware.io.motors.duty_q12
        assert max(map(abs, duties)) <= FULL_DUTY
        if script is Torturer.probes:
            assert sum(map(bool, duties)) <= 1
        driven += any(duties)
        if tick % 100 == 0 or tick == ticks - 1:
            assert state.memory == freeze(plain).data, tick
    assert driven > least_driven  # or the test would prove little
