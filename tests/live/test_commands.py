"""`eel run`, `eel status`, `eel settings` and `eel sim`, live."""

import json
import signal
import subprocess
from datetime import UTC, datetime

import can
import pytest

import eelbot
from eelbot.cli.run_summary import describe
from eelbot.deploy.update.client import UpdateClient
from eelbot.live.requests import WireConnection
from eelbot.live.transport.address import Address
from eelbot.model.robot.settings import firmware_digest
from eelbot.protocol.choices import RESET
from support.live import LiveSimulation, until
from support.pool import CRUISE, dbc, decoded
from support.shell import EEL, eel_here, one_line

SWIM = """duration_s = 3
[[at]]
action = "arm"
frequency_hz = 0.5
amplitude_deg = 14
[[at]]
t_s = 2
yaw_bend_deg = 3
[expect]
final_state = "armed"
"""


@pytest.fixture
def swim(tmp_path):
    (tmp_path / "swim.toml").write_text(SWIM)
    return tmp_path / "swim.toml"


@pytest.mark.slow
@pytest.mark.parametrize("way", ["link", 2])
def test_a_live_run_keeps_the_robots_time_and_what_its_boards_said(way, swim, tmp_path):
    out, before = tmp_path / "run", datetime.now(UTC)
    with LiveSimulation(way) as sim:
        assert eel_here("settings", "v03.q1.kp_v_per_rad=3000", *sim.options).returncode == 0
        result = eel_here("run", swim, "--out", out, "--json", *sim.options)
        assert result.returncode == 0, result.stderr
        assert (sim.state, sim.faults) == ("idle", []) and not sim.world.swimmer.volts[2:].any()
    gait = decoded(sim.frames, "Gait")
    swum_s, bent_s = gait["t_s"][gait["amplitude"] == 14], gait["t_s"][gait["yaw_bend"] == 3]
    assert bent_s[0] - swum_s[0] == pytest.approx(2, abs=0.3)  # at twice the wall's pace

    summary = json.loads(result.stdout)
    assert summary == json.loads((out / "summary.json").read_text())
    assert (summary["final_state"], summary["last_state"]) == ("armed", "idle")
    assert "state    idle, after the run's own disarm" in describe(summary, out)
    assert before < datetime.fromisoformat(summary["start_utc"]) < datetime.now(UTC)
    assert [board["firmware"] for board in summary["boards"]] == [f"{firmware_digest():04x}"] * 3
    assert summary["settings"]["v03.q1.kp_v_per_rad"] == 3000
    robot = eelbot.load_robot(out / "robot.toml")
    assert [robot.motor_at(3, m).kp_v_per_rad for m in (1, 2)] == [3000, 4000]
    assert eelbot.load_scenario(out / "scenario.toml") == eelbot.load_scenario(swim)
    channels = {(m.arbitration_id, m.channel) for m in can.LogReader(out / "can.log")}
    assert {(0x010, "can0"), (0x201, "can1"), (0x080, "can2")} < channels
    first_action = next(m for m in can.LogReader(out / "can.log") if m.arbitration_id == 0x082)
    assert dbc().decode_message(0x082, first_action.data)["action"] == "none"
    assert (out / "report.html").exists() and not (out / "truth.csv").exists()


def test_an_expectation_that_frames_cannot_show_is_pointed_out_first(swim):
    swim.write_text("duration_s = 1\n[expect]\nsync_error_ms = [0, 0.2]")
    first, last = eel_here("run", swim, "--port", swim.with_name("none")).stderr.splitlines()
    assert "sync_error_ms will be missed" in first and "no such port" in last


def test_a_live_run_never_assumes_a_zero(swim, tmp_path):
    swim.write_text('start = "zeroed"\n' + SWIM.replace("= 3\n", "= 3000\n", 1))
    with LiveSimulation(start="unknown") as sim:
        result = eel_here("run", swim, "--out", tmp_path / "run", *sim.options)
    assert result.returncode == 1 and "arm refused: not_homed" in result.stderr
    assert sim.peak_v == 0


@pytest.mark.slow
def test_a_live_arm_waits_for_homing_to_end(swim, tmp_path):
    homed = '[[at]]\naction = "home"\n[[at]]\nafter = "homing"\n'
    swim.write_text(SWIM.replace("[[at]]\n", homed, 1))
    with LiveSimulation(speed=5, robot={"vertebrae": 2}) as sim:
        result = eel_here("run", swim, "--out", tmp_path / "run", *sim.options)
    assert result.returncode == 0, result.stderr
    gait = decoded(sim.frames, "Gait")
    swum_s, bent_s = gait["t_s"][gait["amplitude"] == 14], gait["t_s"][gait["yaw_bend"] == 3]
    assert swum_s[0] > 30 and bent_s[0] - swum_s[0] == pytest.approx(2, abs=0.5)


def test_a_scenario_does_not_restart_a_robot_that_something_else_stopped(swim, tmp_path):
    later = '[[at]]\nt_s = 900\naction = "clear"\n[[at]]\nt_s = 901\naction = "arm"\n[expect]'
    swim.write_text(SWIM.replace("= 3\n", "= 3000\n", 1).replace("[expect]", later))
    jam = {"kind": "motor_jam", "vertebra": 3, "motor": 1}
    with LiveSimulation(fault=[jam]) as sim:
        result = eel_here("run", swim, "--out", tmp_path / "run", "--json", *sim.options)
    assert result.returncode == 1 and "stopped: motor_jam (node 2)" in result.stderr
    assert json.loads(result.stdout)["faults"][0]["name"] == "motor_jam"


def test_status_shows_every_board_and_sends_nothing():
    with LiveSimulation(at=[CRUISE]) as sim:
        until(sim.is_driving)
        status = json.loads(eel_here("status", "--json", *sim.options).stdout)
        assert [node["state"] for node in status["nodes"]] == ["running"] * 2
        assert {node["firmware"] for node in status["nodes"]} == {f"{firmware_digest():04x}"}
        assert status["state"] == "armed" and status["bus2_load"] > status["bus1_load"] > 0
        sim.world.boards[2].is_held = True
        sim.world.boards[2].reset(1, sim.world.now_ms * 1e6)
        until(lambda: sim.faults)
        table = eel_here("status", *sim.options).stdout
    assert "fault: node_silent (node 2)" in table and "node 2  missing" in table


@pytest.mark.parametrize("way", ["link", 1])
def test_status_asks_the_boards_that_crashed_for_the_place(way):
    texts = {
        0: "core/head/fins.py:7: overflow",
        2: "service/store.py:40: OSError: \x1b[2J" + "." * 60,
    }
    with LiveSimulation(way) as sim:
        until(lambda: sim.state)
        for node, text in texts.items():
            sim.world.mcus[node]._service.record_crash(text)
            sim.world.boards[node].reset(RESET.names.index("watchdog"), sim.world.now_ms * 1e6)
        until(lambda: "exception" in sim.faults)
        status = json.loads(eel_here("status", "--json", *sim.options).stdout)
        table = eel_here("status", *sim.options).stdout
    crashes = [board["crash"] for board in (status["head"], *status["nodes"])]
    assert crashes == [texts[0], None, texts[2].replace("\x1b", "?")[:78]]
    assert f"head: crashed at {texts[0]}" in table and "node 2: crashed at service/" in table


def test_settings_are_refused_while_the_robot_swims():
    with LiveSimulation(1, at=[CRUISE]) as sim:
        until(sim.is_driving)
        assert eel_here("settings", "limits.depth_m", *sim.options).returncode == 0
        assert "armed" in one_line(eel_here("settings", "limits.depth_m=3", *sim.options), 1)


def test_a_live_simulation_waits_for_an_operator_and_repeats_bit_for_bit(tmp_path):
    (tmp_path / "robot.toml").write_text("vertebrae = 4")
    command = [*EEL, "sim", "--link", "pty", "--robot", "robot.toml", "--out", "run"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            robot = eelbot.connect(process.stdout.readline().strip())
            assert robot.state == "idle"
            robot.arm()
            robot.steer(frequency_hz=0.5, amplitude_deg=14)
            robot.wait(0.5)
        finally:
            process.send_signal(signal.SIGINT)
        with robot, pytest.raises(eelbot.EelError, match=r"connection lost|cannot send"):
            robot.wait(1000)
    assert process.returncode == 0
    verdict = eel_here("replay", tmp_path / "run", "--verify", "--json")
    assert (verdict.returncode, json.loads(verdict.stdout)["method"]) == (0, "exact")


@pytest.mark.slow
def test_a_live_simulation_repeats_through_a_restart_into_the_updater(tmp_path):
    (tmp_path / "robot.toml").write_text("vertebrae = 2")
    command = [*EEL, "sim", "--link=pty", "--speed=3", "--robot=robot.toml", "--out=run"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            with Address(process.stdout.readline().strip()).open() as wire:
                assert UpdateClient(WireConnection(wire)).enter([0, 1]).keys() == {0, 1}
        finally:
            process.send_signal(signal.SIGINT)
    assert eel_here("replay", tmp_path / "run", "--verify").returncode == 0


@pytest.mark.parametrize(
    "words, status, cause",
    [
        ("status", 2, "--port PORT, or --interface"),
        ("status --port a --interface virtual --channel b", 2, "not both"),
        ("status --channel vcan0", 2, "needs --interface"),
        ("status --interface virtual", 2, "needs one --channel"),
        ("status --interface virtual --channel a --channel a", 2, "given twice"),
        ("status --interface socketcn --channel a", 2, "did you mean socketcan"),
        ("status --port ./none", 1, "no such port"),
        ("status --interface virtual --channel empty", 1, "nothing from the head"),
        ("sim --interface socketcan --channel vcan77", 1, "ip link add dev vcan77 type vcan"),
        ("sim --speed 2", 2, "--speed needs"),
        ("sim --link pty --speed nan", 2, "--speed"),
        ("run faulty.toml --port ./none", 2, "faulty.toml: [[fault]]"),
        ("record --port ./none --out faulty.csv", 2, "candump"),
    ],
)
def test_a_mistake_gets_one_line(words, status, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("eelbot.live.session._SILENCE_S", 0.1)
    (tmp_path / "faulty.toml").write_text('duration_s = 1\n[[fault]]\nkind = "leak"')
    assert cause in one_line(eel_here(*words.split()), status)
    assert [path.name for path in tmp_path.iterdir()] == ["faulty.toml"]
