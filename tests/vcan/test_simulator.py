"""`eel sim` on SocketCAN, seen and driven from outside."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest

from support.shell import EEL, eel_here, one_line
from vcan.programs import CHANNELS, DBC_FILE, PATIENCE_S, Program, frames_on, options, signals

pytestmark = pytest.mark.vcan
ONE, TWO = CHANNELS[:1], CHANNELS
ESTOP = "000#"


def without_estops(frames):
    """The one from outside is on the interface before it is in the simulator."""
    return [frame for frame in frames if frame != ESTOP]


def test_cantools_decodes_what_candump_captures(swim):
    capture = swim(ONE).capture
    text = subprocess.check_output(
        [sys.executable, "-m", "cantools", "decode", "--single-line", DBC_FILE],
        input="".join(" ".join(line) + "\n" for line in capture),
        text=True,
    )
    names = re.findall(r" :: (\w+)\(.*\)$", text, re.MULTILINE)
    assert len(names) == len(capture)
    assert {"Estop", "Gait", "HeadStatus", "OperatorGait", "NodeStatus06", "Cranks12"} <= set(names)
    assert re.search(r"Gait\(.*frequency: 0.5 Hz, amplitude: 14.0 deg.*mode: run\)", text)
    tail_deg = [float(q) for q in re.findall(r"Cranks12\(.*q1: (\S+) deg", text)]
    assert (min(tail_deg), max(tail_deg)) == pytest.approx((-14, 14), abs=0.5)


def test_one_channel_carries_every_frame_in_order(swim):
    run = swim(ONE)
    logged = without_estops(line.frame for line in run.log)
    assert without_estops(frames_on("vcan0", run.capture)) == logged
    assert not frames_on("vcan1", run.capture)


def test_with_two_channels_bus_1_is_on_the_first_and_the_rest_on_the_second(swim):
    run = swim(TWO)
    first, second = (without_estops(frames_on(channel, run.capture)) for channel in TWO)
    assert {frame[:3] for frame in first} == {"010"}
    assert {frame[:3] for frame in second} >= {"080", "0C0", "106"}
    assert first == without_estops(frames_on("can0", run.log))
    assert second == without_estops(line.frame for line in run.log if line.channel != "can0")


@pytest.mark.parametrize("channels, bus", [(ONE, "can1"), (TWO, "can0")])
def test_cansend_stops_the_robot(swim, channels, bus):
    run = swim(channels)
    stop = next(line for line in run.log if line.frame == ESTOP)
    assert stop.channel == bus
    truth = np.genfromtxt(run.folder / "truth.csv", delimiter=",", names=True)
    drive_v = np.array([truth[f"v{vertebra:02}_drive_v"] for vertebra in range(1, 13)])
    assert drive_v[:, truth["t_s"] < stop.t_s][:, -10:].any(axis=1).all()
    assert drive_v[:, truth["t_s"] > stop.t_s + 0.02].max() == 0
    assert signals(run.capture, "Gait")[-1]["mode"] == "stop"
    assert run.summary["final_state"] == "estop"


def test_an_operator_in_another_process_pilots_it(tmp_path, monkeypatch):
    # These limits go by the wall clock, which a busy guest cannot keep up with.
    monkeypatch.setattr("eelbot.live.session._SILENCE_S", PATIENCE_S)
    monkeypatch.setattr("eelbot.protocol.pilot._ACTION_LIFE_S", PATIENCE_S)
    monkeypatch.setattr("eelbot.live.settings.client.SETTING_REQUESTS.tries", 1000)
    robot, scenario = tmp_path / "robot.toml", tmp_path / "dash.toml"
    robot.write_text("vertebrae = 2")
    scenario.write_text('duration_s = 1\n[[at]]\nt_s = 0\naction = "arm"\nyaw_bend_deg = 5')
    # Slowed, so that a busy computer does not look like a silent operator.
    command = [*EEL, "sim", "--robot", robot, "--speed=0.25", "--out", tmp_path / "sim"]
    with Program(tmp_path / "sim", *command, *options(TWO)) as sim:
        sim.until_it_says("The robot is up on socketcan vcan0 and vcan1")
        status = eel_here("status", "--json", *options(TWO))
        run = eel_here("run", scenario, "--out", tmp_path / "run", "--json", *options(TWO))
        assert sim.interrupt() == 0
    assert (status.returncode, run.returncode) == (0, 0), status.stderr + run.stderr
    assert [node["homed"] for node in json.loads(status.stdout)["nodes"]] == [[1, 2]]
    assert json.loads(run.stdout)["lost_frames"] == 0
    truth = np.genfromtxt(tmp_path / "sim/truth.csv", delimiter=",", names=True)
    assert truth["v02_yaw_deg"].max() > 0.1
    assert truth["v02_drive_v"][-1] == 0


@pytest.mark.parametrize("command", ["sim", "status", "record"])
def test_a_missing_vcan_gets_the_commands_that_create_it(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert one_line(eel_here(command, *options(["vcan0", "vcan77"])), 1) == (
        "eel: vcan77: no such interface; create it with: sudo modprobe vcan"
        " && sudo ip link add dev vcan77 type vcan && sudo ip link set vcan77 up"
    )
    assert not list(tmp_path.iterdir())
