"""Ctrl-C at any line of a `connect_sim` script's calls leaves a whole run that verifies."""

import atexit
import json
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

import eelbot
from eelbot.live.api import LiveRobot
from eelbot.sim.runner.results import Results
from support.shell import eel_here

TINY = {"vertebrae": 2}
PACKAGE = str(Path(eelbot.__file__).parent)


@pytest.fixture(autouse=True)
def ctrl_c_raises():
    """A shell's background job would ignore it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def interrupt_at_a_new_line(call, done):
    """Press Ctrl-C at the first line of the package that is not in `done`. False if none came."""
    count, tracer = len(done), sys.gettrace()

    def trace(frame, event, _):
        if len(done) > count or not frame.f_code.co_filename.startswith(PACKAGE):
            return None
        if event == "line" and (place := (frame.f_code, frame.f_lineno)) not in done:
            done.add(place)
            signal.raise_signal(signal.SIGINT)
        return trace

    sys.settrace(trace)
    try:
        call()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(tracer)
    assert len(done) == count, "a Ctrl-C was swallowed"
    return False


def assert_whole(folder):
    assert json.loads((folder / "summary.json").read_text())["final_state"] != "armed"
    assert (folder / "report.html").exists()
    verdict = eel_here("replay", folder, "--verify")
    assert verdict.returncode == 0, verdict.stdout + verdict.stderr


@pytest.mark.slow
def test_ctrl_c_at_every_line_of_a_scripts_calls(tmp_path):
    """The script goes on each time, so that one log holds the harm of them all."""
    with eelbot.connect_sim({"positioning": {}}, TINY, out=tmp_path) as eel:
        calls = [
            eel.arm,
            lambda: eel.steer(frequency_hz=0.5, amplitude_deg=5),
            lambda: eel.wait(0.02),
            lambda: eel.fix(0, 0),
            lambda: eel.set_route([(5, 0, 2)]),
            lambda: (eel.set_joints(np.ones((2, 3))), eel.wait(0.02)),
            eel.disarm,
            lambda: (eel.estop(), eel.wait(0.1), eel.clear()),
        ]
        for call in calls:
            done = set()
            while interrupt_at_a_new_line(call, done):
                eel.wait(0.06)  # for an action that was left in the queue
                call()
            assert len(done) > 20
    assert_whole(tmp_path)


@pytest.mark.parametrize(
    "owner, name",
    [(Results, "__init__"), (LiveRobot, "__init__"), (Results, "add"), (atexit, "unregister")],
)
def test_ctrl_c_as_the_run_begins_is_written_or_ends(owner, name, tmp_path, monkeypatch):
    original = getattr(owner, name)

    def interrupted(*arguments):
        monkeypatch.undo()
        signal.raise_signal(signal.SIGINT)
        original(*arguments)

    monkeypatch.setattr(owner, name, interrupted)
    with pytest.raises(KeyboardInterrupt), eelbot.connect_sim(robot=TINY, out=tmp_path) as eel:
        eel.wait(3.1)
    assert_whole(tmp_path)
