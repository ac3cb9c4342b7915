"""Live commands take the robot's own file, and logs show whose they are."""

import json
import random
import shutil

import pytest
import tomli_w

import eelbot
from eelbot import load_robot
from eelbot.live import record_log
from eelbot.live.settings.client import SettingsClient
from eelbot.live.settings.flash import FlashReader
from eelbot.live.settings.names import parse
from support.live import LiveSimulation
from support.shell import eel_here, one_line
from support.updating import Workbench

LISTENING_SPEED = 8  # for tests in which nobody pilots, so that no operator can time out
OWN = {
    "vertebrae": 4,
    "limits": {"depth_m": 4},
    "water": {"friction": 0.02},
    "motor": [{"vertebra": 3, "motor": 2, "encoder_sign": -1}],
}
OTHER = OWN | {"limits": {"depth_m": 6}, "motor": []}


def saved(path, keys):
    path.write_text(tomli_w.dumps(keys))
    return path


def calibrated(vertebrae):
    chance = random.Random(1)
    motors = [
        {"vertebra": vertebra, "motor": motor}
        | {"drive_sign": chance.choice([1, -1]), "encoder_sign": chance.choice([1, -1])}
        | {"zero_offset_deg": chance.randint(-99, 99) / 100}
        | {"resistance_ohm": chance.randint(850, 950) / 10}
        for vertebra in range(1, vertebrae + 1)
        for motor in (1, 2, 3)
    ]
    return {"vertebrae": vertebrae, "motor": motors}


@pytest.mark.parametrize(
    "vertebrae, options, most_ms",
    [
        (48, {}, 1500),
        (4, {"loss": 0.05}, 3000),
        (4, {"through": "adapter"}, 500),
    ],
)
def test_the_head_gives_its_file(vertebrae, options, most_ms):
    bench = Workbench(calibrated(vertebrae), **options)
    assert FlashReader(bench).robot() == bench.robot
    assert bench.world.now_ms < most_ms


def test_so_it_does_over_the_slowest_link():
    bench = Workbench(calibrated(12) | {"boards": {"link_baud": 57_600}})
    assert FlashReader(bench).robot() == bench.robot and bench.world.now_ms < 3000


def test_a_reader_of_settings_takes_no_reply_that_another_program_asked_for():
    bench = Workbench(OWN)
    (depth,), (warning,) = (parse(bench.robot, [n])[0] for n in ("depth_m", "cell_warn_v"))

    class Shared:
        """The other program's reply comes first, and has the same number."""

        def __init__(self):
            self.heard = []

        def exchange(self, frames, wait_s):
            self.heard += (heard := bench.exchange(frames, wait_s))
            return heard

    SettingsClient(other := Shared()).read([warning])
    replies = list(other.heard)
    other.exchange = lambda frames, wait_s: replies + bench.exchange(frames, wait_s)
    assert SettingsClient(other).read([depth]) == {"limits.depth_m": 4}


def test_status_shows_each_key_that_differs(tmp_path):
    other = saved(tmp_path / "other.toml", OTHER | {"vertebrae": 6})
    with LiveSimulation(speed=LISTENING_SPEED, robot=OWN) as sim:
        table = eel_here("status", "--robot", other, *sim.options).stdout
        status = json.loads(eel_here("status", "--robot", other, "--json", *sim.options).stdout)
        refusal = one_line(eel_here("settings", "--robot", other, *sim.options), 2)
    assert (status["robot_source"], len(status["nodes"])) == ("robot", 2)
    assert status["sensors"]["HeadAcceleration"]["z"] == pytest.approx(-9.81, abs=0.5)
    assert status["differences"] == [
        {"key": "vertebrae", "robot": 4, "file": 6},
        {"key": "limits.depth_m", "robot": 4, "file": 6},
        {"key": "v03.q2.encoder_sign", "robot": -1, "file": 1},
    ]
    assert "v03.q2.encoder_sign: -1 on the robot, 1 in the file" in table
    assert "vertebrae: 4 on the robot, 6 in the file" in refusal


def test_status_shows_the_stored_settings_and_a_protection_that_they_turn_off():
    with LiveSimulation(robot=OWN) as sim:  # Its sensor reads up to 50 kPa.
        changes = "limits.hull_high_kpa=60", "v03.q2.kp_v_per_rad=2500"
        assert eel_here("settings", *changes, *sim.options).returncode == 0
        table = eel_here("status", *sim.options).stdout
        with eelbot.connect(**sim.keywords) as robot:
            robot.arm()
            status = robot.status()
    assert "hull_pressure protection is off" in table
    assert "stored: v03.q2.kp_v_per_rad = 2500, which counts instead of 4000" in table
    assert status["stored"][0] == {"name": "limits.hull_high_kpa", "value": 60, "file": 12}
    assert [one["name"] for one in status["protections_off"]] == ["hull_pressure"]


def test_a_recording_that_never_learns_its_robot_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(record_log, "reported_digest", lambda _: None)  # as with release 0.1
    with LiveSimulation() as sim:
        result = eel_here("record", "--duration=0.5", "--out", tmp_path, *sim.options)
    assert result.returncode == 0 and "the default robot's is assumed" in result.stderr


@pytest.mark.parametrize("way", ["link", 1])
def test_a_recording_files_the_robots_own(way, tmp_path):
    with LiveSimulation(way, robot=OWN) as sim:
        result = eel_here("record", "--duration=1", "--out", tmp_path / "run", *sim.options)
    assert result.returncode == 0 and "warning" not in result.stderr
    assert load_robot(tmp_path / "run/robot.toml") == load_robot(OWN)


def test_a_recording_of_a_known_robot_or_into_a_log_sends_nothing(tmp_path):
    with LiveSimulation(robot=OWN) as sim:
        given = "--robot", saved(tmp_path / "own.toml", OWN)
        for options in (("--out", tmp_path / "run", *given), ("--out", tmp_path / "pool.log")):
            assert eel_here("record", "--duration=0.5", *options, *sim.options).returncode == 0
    assert not (sim.frames["bus"] == 3).any()


def test_the_settings_of_a_robot_with_a_dead_node_can_be_read_and_reset():
    with LiveSimulation(
        speed=LISTENING_SPEED, robot=OWN, fault=[{"kind": "node_reset", "node": 2, "for_s": 9999}]
    ) as sim:
        assert eel_here("settings", "v01.q1.kp_v_per_rad=1", *sim.options).returncode == 0
        result = eel_here("settings", "--defaults", "q1.kp_v_per_rad", *sim.options)
    assert result.stdout == "v01.q1.kp_v_per_rad = 4000\nv02.q1.kp_v_per_rad = 4000\n"
    assert (result.returncode, result.stderr) == (
        1,
        "eel: node 2: not heard on bus 2, so left out\n",
    )


def test_a_run_files_the_robots_own_and_not_the_one_beside_its_scenario(tmp_path):
    saved(tmp_path / "robot.toml", OWN | {"vertebrae": 6})
    scenario = saved(tmp_path / "rest.toml", {"duration_s": 0.5})
    with LiveSimulation(robot=OWN) as sim:
        result = eel_here("run", scenario, "--out", tmp_path / "run", *sim.options)
    assert result.returncode == 0 and "vertebrae: 4 on the robot, 6 in the file" in result.stderr
    assert load_robot(tmp_path / "run/robot.toml") == load_robot(OWN)


def test_a_run_is_not_filed_under_another_robot_in_its_scenarios_own_folder(tmp_path):
    scenario = saved(tmp_path / "rest.toml", {"duration_s": 0.5})
    with LiveSimulation(robot=OWN) as sim:
        for keys, status in ((OTHER, 2), (OWN, 0)):
            saved(tmp_path / "robot.toml", keys)
            result = eel_here("run", scenario, "--out", tmp_path, "--force", *sim.options)
            assert (result.returncode, "is not this robot's" in result.stderr) == (
                status,
                status > 0,
            )
            assert (tmp_path / "can.log").exists() == (not status)


def test_a_script_files_the_robots_own_with_its_stored_settings(tmp_path):
    out = tmp_path / "run"
    with LiveSimulation(robot=OWN) as sim:
        assert eel_here("settings", "holds.heading_kp=0.2", *sim.options).stderr == ""
        with pytest.warns(UserWarning) as told:
            robot = eelbot.connect(**sim.keywords, robot=OTHER, out=out)
        with robot:
            robot.wait(0.5)
    assert [str(one.message).partition(":")[0] for one in told] == [
        "limits.depth_m",
        "v03.q2.encoder_sign",
    ]
    assert load_robot(out / "robot.toml") == load_robot(OWN | {"holds": {"heading_kp": 0.2}})
    assert "robot file" not in eel_here("report", out).stderr


def test_a_robot_that_cannot_tell_is_not_taken_for_the_default_in_silence(tmp_path):
    with LiveSimulation(robot=OWN) as sim:
        sim.world.mcus[0].flash.pages[6] = b""
        with pytest.warns(UserWarning, match="does not tell its robot file.*default robot's is"):
            robot = eelbot.connect(**sim.keywords, out=tmp_path)
        with robot:
            robot.wait(0.5)
    assert json.loads((tmp_path / "summary.json").read_text())["robot_source"] == "default"
    lines = (tmp_path / "can.log").read_text().splitlines(keepends=True)
    (tmp_path / "can.log").write_text("".join(line for line in lines if " 0C9#" not in line))
    assert "this run's is a guess" in eel_here("report", tmp_path).stderr  # as with release 0.1


@pytest.fixture(scope="module")
def swim(tmp_path_factory):
    at = [{"action": "arm", "frequency_hz": 0.5, "amplitude_deg": 10}]
    return eelbot.simulate(
        {"duration_s": 2, "at": at}, OWN, out=tmp_path_factory.mktemp("run")
    ).folder


@pytest.mark.parametrize(
    "change, is_said",
    [
        ({}, False),
        ({"board": [{"node": 0, "port": "COM3"}]}, False),
        ({"water": {"friction": 0.021}}, True),
        ({"limits": {"depth_m": 5}}, True),
        ({"motor": []}, True),
        (None, True),
    ],
    ids=["same", "a port", "the simulator's", "a limit", "a sign", "no file"],
)
def test_a_report_on_the_wrong_file_says_so(swim, tmp_path, change, is_said):
    log = shutil.copy(swim / "can.log", tmp_path / "pool.log")
    options = [] if change is None else ["--robot", saved(tmp_path / "given.toml", OWN | change)]
    result = eel_here("report", log, *options)
    assert (result.returncode, "built from another robot file" in result.stderr) == (0, is_said)


def test_so_does_a_verification(swim, tmp_path):
    other = saved(tmp_path / "other.toml", OWN | {"battery": {"capacity_ah": 5}})
    assert "built from another" in eel_here("replay", swim, "--verify", "--robot", other).stdout
    shutil.copy(other, shutil.copytree(swim, tmp_path / "edited") / "robot.toml")
    result = eel_here("replay", tmp_path / "edited", "--verify", "--json")
    assert (result.returncode, json.loads(result.stdout)["divergence"]["kind"]) == (1, "robot")
