"""One firmware: the same results on CPython, numba, MicroPython, and as Thumb code."""

import dataclasses
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from eelbot import EelError, load_robot, load_scenario, simulate
from eelbot.robot.settings import board_settings
from eelbot.runs.play import play
from eelbot.sim.micropython import Interpreter
from eelbot.sim.simulation import Simulation
from support.arm import arm_interpreter
from support.paths import ROOT
from support.pool import CRUISE, Pool

EVENTFUL = {
    "duration_s": 3,
    "at": [
        CRUISE | {"yaw_bend_deg": -5, "pitch_bend_deg": 2, "twist_deg": -1, "fin_roll_deg": 9},
        {"t_s": 1.2, "frequency_hz": -1, "wavelength_vertebrae": 7},
        {"t_s": 2, "action": "estop"},
        {"t_s": 2.1, "action": "clear"},
        {"t_s": 2.2, "action": "arm"},
    ],
    "fault": [
        {"kind": "frame_loss", "bus": 1, "rate": 0.1},
        {"t_s": 2.7, "kind": "bus_cut", "bus": 1},
    ],
}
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


def frames_on(interpreter, robot):
    parts = []
    scenario = load_scenario(EVENTFUL)
    play(load_robot(robot), scenario, interpreter, None, lambda _, frames: parts.append(frames))
    return np.concatenate(parts).tobytes()


def test_both_runtimes_write_the_same_files(micropython, tmp_path):
    for runtime in ("cpython", "micropython"):
        run = simulate(EVENTFUL, out=tmp_path / runtime, runtime=runtime)
        assert (run.summary["runtime"], run.summary["final_state"]) == (runtime, "fault")
    for name in ("can.log", "truth.csv"):
        compiled, real = (tmp_path / runtime / name for runtime in ("cpython", "micropython"))
        assert compiled.read_bytes() == real.read_bytes()


def test_micropython_without_viper_agrees(micropython):
    bytecode = dataclasses.replace(micropython, has_viper=False)
    assert frames_on(bytecode, {"vertebrae": 3}) == frames_on(None, {"vertebrae": 3})


def test_uncompiled_python_agrees():
    compiled, plain = (Pool(EVENTFUL["at"], EVENTFUL["fault"], {"vertebrae": 3}) for _ in "12")
    plain.world.is_remote = True
    assert plain.run_to(3).frames.tobytes() == compiled.run_to(3).frames.tobytes()


@pytest.mark.system
def test_thumb_code_swims_the_same():
    assert frames_on(arm_interpreter(), {"vertebrae": 3}) == frames_on(None, {"vertebrae": 3})


def test_an_allocation_in_a_tick_is_caught(micropython):
    class Wasteful(Interpreter):
        def copy_firmware(self, folder):
            super().copy_firmware(folder)
            path = folder / "eelfw/node/node.py"
            path.write_text(path.read_text().replace("self._motors.sense()", "x = [now_us]"))

    with pytest.raises(EelError, match="heap is locked"):
        Simulation(
            load_robot(), load_scenario(EVENTFUL), Wasteful(*dataclasses.astuple(micropython))
        )


def tortured(interpreter, folder):
    plan = []
    for seed, keys in enumerate(({}, STRONGEST, FINEST)):
        robot = load_robot(keys)
        plan.append(["node", *board_settings(robot, robot.nodes), seed, 5300])
        plan.append(["head", *board_settings(robot, 0), seed, 2300])
    folder.mkdir(exist_ok=True)
    interpreter.copy_firmware(folder)
    shutil.copy(ROOT / "tests/support/torture.py", folder)
    (folder / "plan.json").write_text(json.dumps(plan))
    command = [*interpreter.command, "torture.py", "plan.json"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout[-600:] + result.stderr
    return result.stdout.splitlines()


@pytest.fixture(scope="module")
def tortured_on_cpython(tmp_path_factory):
    return tortured(Interpreter((sys.executable,)), tmp_path_factory.mktemp("cpython"))


def test_extreme_inputs_give_the_same_state_on_micropython(
    micropython, tortured_on_cpython, tmp_path
):
    assert tortured(micropython, tmp_path) == tortured_on_cpython


@pytest.mark.system
def test_extreme_inputs_give_the_same_state_as_thumb_code(tortured_on_cpython, tmp_path):
    assert tortured(arm_interpreter(), tmp_path) == tortured_on_cpython
