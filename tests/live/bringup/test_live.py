"""The real commands in real time: `eel jog` at a terminal, and the rest over a link or a bus."""

import json
import os
import select
import termios

import numpy as np
import pytest

from support.jog_terminal import JogTerminal
from support.live import LiveSimulation, until
from support.shell import eel_here

pytestmark = pytest.mark.slow


def test_jog_at_a_terminal_moves_stops_and_clears():
    with (
        LiveSimulation(speed=1, start="unknown") as sim,
        JogTerminal("v02.q3", "--json", *sim.options) as terminal,
    ):
        terminal.sees(r"off  counts.*no zero")
        assert sim.peak_v == 0
        before_deg = np.degrees(sim.world.swimmer.angle_rad[7])
        sign, key = ("-", b"\x1b[D") if before_deg > 0 else ("+", b"+")
        terminal.sees(rf"ON .*angle +\{sign}[1-9]", key)
        terminal.sees("off")
        until(lambda: not sim.is_driving())
        assert abs(np.degrees(sim.world.swimmer.angle_rad[7]) - before_deg) > 0.9
        assert sim.peak_v == pytest.approx(0.06 * 91.4, 0.02)
        terminal.sees("Emergency stop", b" ")
        until(lambda: sim.state == "estop")
        os.write(terminal.keys, b"c")
        until(lambda: sim.state == "unhomed")
        os.write(terminal.keys, b"q")
        assert terminal.process.wait(30) == 0
        assert termios.tcgetattr(terminal.tty)[3] & termios.ECHO
        text = b""
        while select.select([terminal.keys], [], [], 0)[0]:
            text += os.read(terminal.keys, 4096)
        last = json.loads(text.splitlines()[-1])
        assert (last["motor"], last["homed"]) == ("v02.q3", False) and abs(last["angle_deg"]) > 0.9


def test_jog_on_a_simulated_robot(tmp_path):
    (tmp_path / "robot.toml").write_text("vertebrae = 2")
    with JogTerminal("fin.port", "--current=0.1", f"--robot={tmp_path}/robot.toml") as terminal:
        terminal.sees("off  counts")
        terminal.sees(r"ON .*angle +\+[1-9]", b"+")
        terminal.process.terminate()
        assert terminal.process.wait(30) == 130


@pytest.mark.parametrize("way", ["link", 2])
def test_scope_and_zero_depth_on_a_live_robot(way, tmp_path):
    with LiveSimulation(way, speed=0.7) as sim:
        out = ("--duration=0.12", "--json", "--out", tmp_path / "a.html")
        result = eel_here("scope", "v04.q3", *out, *sim.options)
        assert json.loads(result.stdout)["ending"] == "finished", result.stderr
        assert np.degrees(sim.world.swimmer.angle_rad[-1]) == pytest.approx(1, abs=0.15)
        if way == "link":
            sim.world.swimmer.position_m[2] = 0.25
            result = eel_here("settings", "--zero-depth", "--json", *sim.options)
            assert json.loads(result.stdout) == {"sensors.depth_zero_m": pytest.approx(0.25, 0.1)}
