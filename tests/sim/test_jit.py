"""The simulator's compiled loop, and how it meets the compiled firmware."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from eelbot import EelError
from eelbot.compiler import State
from eelbot.model.robot.names import board_name
from eelbot.sim import cache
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


@pytest.mark.parametrize(
    "path, recompiles",
    [
        ("eelfw/core/drive/servo.py", [False, True]),
        ("eelfw/core/can/queue.py", [True, True]),
        ("eelbot/sim/physics/fin.py", [True, False]),
        ("eelbot/sim/simulation.py", [False, False]),
    ],
)
def test_an_edit_recompiles_only_the_loop_or_the_firmware_that_it_is_in(
    path, recompiles, monkeypatch
):
    def cache_folders():
        fresh = runpy.run_path(cache.__file__)
        return fresh["compiled_dir"](), fresh["firmware_code_dir"]()

    def read_edited(file, *options):
        return read_text(file, *options) + "EDITED = True" * file.as_posix().endswith(path)

    before, read_text = cache_folders(), Path.read_text
    monkeypatch.setattr(Path, "read_text", read_edited)
    assert [old != new for old, new in zip(before, cache_folders(), strict=True)] == recompiles


def test_code_that_the_cache_does_not_watch_is_never_compiled_into_the_loop():
    with pytest.raises(TypeError, match=r"\.py would leave the cache stale"):
        entry(lambda: board_name(0))


def test_samples_and_frames_that_nobody_takes_overrun_no_buffer():
    pool = Pool(fault=[{"kind": "babble", "bus": bus} for bus in (1, 2)], robot={"vertebrae": 2})
    pool.simulation.advance(14_000)
    assert pool.world.recorder.take().t_s[-1] == 4
    assert len(pool.world.sniffer.take()) == 200_000


def test_the_firmware_imports_nothing_of_the_host():
    script = "import sys, eelfw.core.node.node, eelfw.core.head.head; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not [name for name in modules if name.startswith(("eelbot", "numpy", "numba"))]
