"""The simulator's compiled loop, and how it meets the compiled firmware."""

import shutil
import subprocess
import sys

import pytest

from eelbot import EelError
from eelbot.compiler import State
from eelbot.sim.jit import entry, share
from eelfw.core.can.queue import FrameQueue
from support.paths import ROOT
from support.pool import Pool


@entry
def push_then_read(queue, place):
    queue.begin(7, 2)
    queue.push()
    return queue.frames[place].ident


def test_python_and_compiled_code_see_the_same_object():
    queue = FrameQueue(3)
    State(queue)
    queue.end = 2
    assert push_then_read(share(queue), 2) == 7
    assert (queue.end, queue.frames[2].length) == (3, 2)


def test_a_shared_array_cannot_be_rebound():
    with pytest.raises(AttributeError):
        Pool().world.swimmer.volts = None


def test_an_overflow_ends_the_simulation_and_names_its_line():
    pool = Pool().run_to(1)
    pool.world.nodes[1].motors[0].angle_udeg = -(2**31)
    pool.world.boards[2].drivers.encoder_gain[0] = 0
    pool.world.nodes[1].motors[0]._origin_udeg = 1_000_000
    lines = (ROOT / "firmware/eelfw/core/drive/motor.py").read_text("utf-8").splitlines()
    line = 1 + next(n for n, text in enumerate(lines) if "angle_udeg - self.angle_udeg" in text)
    place = f"eelfw/core/drive/motor.py:{line}: overflow"
    with pytest.raises(EelError, match=f"node 2 crashed at 1.0 s: {place}$"):
        pool.run_to(2)


def test_an_edit_to_the_firmware_recompiles_the_firmware_alone(tmp_path):
    shutil.copytree(ROOT / "firmware/eelfw", tmp_path / "eelfw")
    script = "from eelbot.sim.sources import *; print(compiled_dir()); print(firmware_code_dir())"

    def cache_folders():
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).splitlines()

    before = cache_folders()
    with (tmp_path / "eelfw/core/drive/servo.py").open("a") as file:
        file.write("EDITED = True\n")
    after = cache_folders()
    assert before[0] == after[0] and before[1] != after[1]


def test_the_firmware_imports_nothing_of_the_host():
    script = "import sys, eelfw.core.node.node, eelfw.core.head.head; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not [name for name in modules if name.startswith(("eelbot", "numpy", "numba"))]
