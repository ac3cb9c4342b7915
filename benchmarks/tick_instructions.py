"""Count the Arm instructions of a board's tick under qemu-arm."""

import json
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from eelbot import load_robot, load_scenario
from eelbot.jit import shared_names
from eelbot.robot.settings import board_settings
from eelbot.sim.micropython.remote import NODE_PORTS, Parcel, copy_worker
from eelbot.sim.simulation import Simulation
from support.arm import arm_interpreter

TICKS = 800  # every report meets every phase of the broadcast and of the stride
_GAIT = {
    "action": "arm",
    "frequency_hz": 0.5,
    "amplitude_deg": 14,
    "yaw_bend_deg": 3,
    "pitch_bend_deg": 1,
    "twist_deg": 1,
}
# qemu lists each block's instructions when it translates it, and traces each run of a block.
# Adding up the blocks gives the count of a single-stepped trace in a fifth of the time.
_COUNT = """
/^0x/ { listed++ }
/^Trace/ { if (listed) size[$3] = listed; listed = 0; total += size[$3] }
/chdir/ { if (++marks % 2 == 0) print total; total = 0 }
"""


def node_tick_instructions(ticks=TICKS):
    """One count per tick of the last node, with two wrists, in mid-swim."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        end_state = _record(folder, ticks)
        counts = _replay(folder)
        if (folder / "end.bin").read_bytes() != end_state:
            raise RuntimeError("the replay on Arm ended in another state than the host")
    return counts[1:] - counts[0]


def _record(folder, ticks):
    robot = load_robot()
    simulation = Simulation(robot, load_scenario({"duration_s": 5, "at": [_GAIT]}))
    world, node = simulation.world, simulation.world.nodes[-1]
    for second in range(1, 5):
        simulation.advance(1000 * second)
        world.recorder.take(), world.tap.take()
    state, inputs = Parcel(node, shared_names(node)), Parcel(node, NODE_PORTS)
    plan = {
        "settings": board_settings(robot, robot.nodes),
        "state": state.paths,
        "in": inputs.paths,
    }
    (folder / "plan.json").write_text(json.dumps(plan))
    records, end_state = [b"".join(state.buffers)], []

    def tick(board):
        is_wanted = board == robot.nodes and len(records) <= ticks
        if is_wanted:
            records.append(
                b"".join([struct.pack("<i", world.boards[board].now_us), *inputs.buffers])
            )
        tick_uncompiled(board)
        if is_wanted:
            end_state[:] = [b"".join(state.buffers)]

    tick_uncompiled, simulation.firmware.tick, world.is_remote = (
        simulation.firmware.tick,
        tick,
        True,
    )
    for _ in range(ticks // 10 + 1):
        simulation.advance(world.now_ms + 10)
        world.recorder.take()
    (folder / "ticks.bin").write_bytes(b"".join(records))
    return end_state[0]


def _replay(folder):
    interpreter = arm_interpreter("-d", "in_asm,exec,nochain,strace", "-D", "/dev/stdout")
    copy_worker(interpreter, folder)
    shutil.copy(Path(__file__).with_name("tick_replay.py"), folder)
    command = [*interpreter.command, "tick_replay.py"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as emulator:
        counts = subprocess.check_output(["awk", _COUNT], stdin=emulator.stdout)
    if emulator.returncode:
        raise RuntimeError("the replay failed under qemu-arm")
    return np.array(counts.split(), int)
