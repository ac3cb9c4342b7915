"""The docs' lines that need SocketCAN, each in a terminal of its own."""

import contextlib
import shlex
import shutil

import pytest

from docs.pages import PAGES, shell_lines
from docs.reader import WITH_OUR_PROGRAMS
from support.paths import ROOT
from vcan.programs import Candump, Program, read_lines, signals

pytestmark = pytest.mark.vcan


def test_what_the_pages_show_on_socketcan_works(tmp_path, monkeypatch):
    sim, decode, run, stop, node = (line for page in PAGES for line in shell_lines(page, True))
    for name in ("examples", "dbc"):
        shutil.copytree(ROOT / name, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", WITH_OUR_PROGRAMS["PATH"])
    with contextlib.ExitStack() as terminals, Candump(tmp_path) as candump:

        def start(name, *command):
            return terminals.enter_context(Program(tmp_path / name, *command))

        def has_reported(message, ident, signal, value):
            reports = signals(read_lines(candump.stdout, ident), message)
            return any(report[signal] == value for report in reports)

        # Slowly, since the guest kernel runs all of these on one processor.
        simulator = start("sim", *shlex.split(sim), "--speed=0.2")
        decoder = start("decode", "bash", "-c", f"trap 'kill $(jobs -p)' TERM; {decode} & wait")
        decoder.until(lambda: "HeadStatus(" in decoder.stdout.read_text())
        board = start("node", *shlex.split(node), "--patience=60")
        board.until(lambda: has_reported("NodeStatus06", "vcan1 106#", "locked", 1))
        pilot = start("run", *shlex.split(run))
        pilot.until(lambda: has_reported("NodeStatus06", "vcan1 106#", "drive", "running"))
        assert start("stop", *shlex.split(stop)).process.wait() == 0
        simulator.until(lambda: has_reported("HeadStatus", "vcan0 0C0#", "state", "estop"))
        assert pilot.process.wait(120) == 1 and "emergency stop" in pilot.stderr.read_text()
        assert (board.interrupt(), simulator.interrupt()) == (0, 0)
