"""`eel fit` on a short robot. benchmarks/trials.py fits twenty of the default one."""

import json
import signal
import subprocess

import numpy as np
import pytest

import eelbot
from eelbot import EelError, InputError
from eelbot.design.fit.sources import Sources
from eelbot.design.fit.track import Track, read_fixes
from eelbot.sim.world.guided_body import guided_motion
from support.identified import (
    IDENTIFY,
    dive,
    misses_percent,
    true_values,
    unlike_its_file,
    write_log,
    write_track,
)
from support.live import until
from support.pool import CRUISE
from support.shell import EEL, eel_here, one_line

SHORT = {"vertebrae": 4}
MINE = """\
# Our eel.
Vertebrae = 4  # for now

[Water]
FRICTION = 0.01  # a guess
"""


def logged(tmp_path, scenario, robot=SHORT):
    return write_log(tmp_path / "dive.log", eelbot.simulate(scenario, robot).frames)


def refusal(tmp_path, *arguments, status=2):
    line = one_line(eel_here("fit", *arguments, "--out", tmp_path / "out"), status)
    assert not (tmp_path / "out").exists()
    return line


@pytest.mark.slow
def test_a_killed_fit_goes_on_and_finds_the_robot_its_weak_motor_and_the_camera(tmp_path):
    body = unlike_its_file(3, vertebrae=4)
    weak_ohm = 1.2 * body["motors"]["resistance_ohm"]
    body["motor"] = [{"vertebra": 2, "motor": 1, "resistance_ohm": weak_ohm}]
    frames, places = dive(body, SHORT, IDENTIFY | {"current": {"north_m_s": 0.04}})
    (tmp_path / "mine.toml").write_text(MINE)
    write_log(tmp_path / "dive.log", frames)
    write_track(tmp_path / "track.csv", places[300:], 1.7e9, -125, is_mirrored=True)
    command = [*EEL, "fit", "dive.log", "--robot=mine.toml", "--track=track.csv", "--out=out"]
    journal = tmp_path / "out/finished.jsonl"
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as first:
        until(lambda: journal.exists() and journal.read_text().count("\n") > 1, 300)
        first.send_signal(signal.SIGKILL)
    assert not (tmp_path / "out/robot.toml").exists()

    summary = json.loads(subprocess.check_output([*command, "--json"], cwd=tmp_path))
    assert summary["resumed"] >= 1
    values, truth = summary["values"], true_values(body) | {"v02.q1.resistance_ohm": weak_ohm}
    assert values.keys() <= truth.keys() and "v02.q1.resistance_ohm" in values
    holds = [one["low"] <= truth[key] <= one["high"] for key, one in values.items()]
    assert sum(holds) >= len(holds) - 3
    for key, within in {
        "motors.resistance_ohm": 0.01,
        "motors.torque_nm_per_a": 0.01,
        "v02.q1.resistance_ohm": 0.03,
        "sensors.speed_m_per_pulse": 0.02,
        "water.cross_drag": 0.1,
        "tail.stiffness_nm2": 0.1,
        "net_buoyancy_kg": 0.1,
    }.items():
        assert values[key]["value"] == pytest.approx(truth[key], rel=within), key
    assert all(values[key]["value"] == values[key]["start"] for key in summary["left_alone"])
    assert all(values[key]["would_tell"] for key in summary["left_alone"])
    track = summary["track"]
    assert track["clock_offset_s"] == pytest.approx(1.7e9, abs=0.1)
    assert (track["rotation_deg"], track["is_mirrored"]) == (pytest.approx(-125, abs=2), True)
    assert track["current_m_s"] == pytest.approx([0.04, 0], abs=0.01)

    text = (tmp_path / "out/robot.toml").read_text()
    assert text.startswith("# Our eel.\nVertebrae = 4  # for now\n")
    assert f"FRICTION = {values['water.friction']['value']}  # a guess" in text
    assert "Logged and simulated" in (tmp_path / "out/plots.html").read_text("utf-8")
    assert misses_percent(SHORT, body).max() > 10
    assert misses_percent(tmp_path / "out/robot.toml", body).max() < 3


@pytest.mark.slow
def test_a_file_that_is_right_already_gets_no_other(tmp_path):
    eelbot.simulate(IDENTIFY | {"duration_s": 40}, {"vertebrae": 2}, out=tmp_path / "run")
    with pytest.raises(EelError, match="no better") as raised:
        eelbot.fit(tmp_path / "run", out=tmp_path / "out", workers=1)
    assert not isinstance(raised.value, InputError) and not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_robot_with_other_motors_is_refused(tmp_path):
    other = SHORT | {"motors": {"resistance_ohm": 20}}
    log = logged(tmp_path, {"duration_s": 28, "at": [CRUISE]}, other)
    with pytest.raises(InputError, match=r"another robot: its motors.resistance_ohm is about 20"):
        eelbot.fit(log, SHORT, workers=1)


@pytest.mark.slow
def test_a_robot_whose_motors_work_far_harder_is_refused(tmp_path):
    """As those of a larger one do, which takes much longer to fit."""
    loaded = {"vertebrae": 2, "motors": {"gear_efficiency": 0.3}, "water": {"cross_drag": 2}}
    log = logged(tmp_path, IDENTIFY | {"duration_s": 31}, loaded)
    with pytest.raises(InputError, match="another robot: its motors work far harder"):
        eelbot.fit(log, {"vertebrae": 2}, workers=1)


@pytest.mark.parametrize("at", [[], [{"action": "arm"}]], ids=["idle", "armed"])
def test_a_robot_that_lies_still_is_refused(at, tmp_path):
    assert "lying still" in refusal(tmp_path, logged(tmp_path, {"duration_s": 30, "at": at}))


@pytest.mark.parametrize("duration_s, told", [(15, "15 s, and"), (5, " s at a time")])
def test_a_short_swim_is_refused(duration_s, told, tmp_path):
    line = refusal(tmp_path, logged(tmp_path, {"duration_s": duration_s, "at": [CRUISE]}))
    assert "swims for only" in line and told in line


@pytest.mark.slow
def test_the_track_of_a_faster_robot_in_the_same_scenario_is_refused(tmp_path):
    frames, places = dive(SHORT, SHORT)
    log = write_log(tmp_path / "dive.log", frames)
    sources = Sources([log], SHORT, write_track(tmp_path / "own.csv", places))
    motion = guided_motion(sources.robot, *sources.dive.guides, 0.0)
    Track(sources.fixes, sources.dive, motion).refuse_if_unlike(motion, 0.0)
    other = read_fixes(write_track(tmp_path / "other.csv", places * [1, 1.8, 1.8]))
    with pytest.raises(InputError, match=r"other.csv: .* off it; is it of another dive"):
        Track(other, sources.dive, motion).refuse_if_unlike(motion, 0.0)


@pytest.mark.parametrize(
    "robot, cause",
    [
        ("vertebrae = 6", "shows 4 vertebrae"),
        ("vertebrae = 4\nwrist.rod_mm = 60", "other wrists"),
        ("vertebrae = 4\nbattery.nominal_v = 22.2", "its pack gives 42.0 V"),
        ("vertebrae = 4\nvertebra = {length_m = 0.3, mass_kg = 5.4}", "length_m is 1.2, not 1.8"),
    ],
)
def test_the_log_of_another_robot_is_refused(robot, cause, tmp_path):
    eelbot.simulate({"duration_s": 1}, SHORT, out=tmp_path / "run")
    (tmp_path / "mine.toml").write_text(robot)
    line = refusal(tmp_path, tmp_path / "run", "--robot", tmp_path / "mine.toml")
    assert "another robot" in line and cause in line


def test_it_never_writes_over_the_file_that_it_starts_from(tmp_path):
    log = logged(tmp_path, {"duration_s": 28, "at": [CRUISE]})
    (tmp_path / "robot.toml").write_text(MINE)
    with pytest.raises(InputError, match="starts from this file"):
        eelbot.fit(log, tmp_path / "robot.toml", out=tmp_path, force=True)
    assert (tmp_path / "robot.toml").read_text() == MINE


@pytest.mark.slow
def test_the_guided_body_needs_the_power_that_the_whole_simulation_gives(tmp_path):
    from eelbot.design.fit.sources import Sources
    from eelbot.sim.world.guided_body import guided_motion

    robot = SHORT | {"segment": [{"vertebra": 2, "reversed": True}]}
    run = eelbot.simulate({"duration_s": 28, "at": [CRUISE]}, robot, out=tmp_path)
    sources = Sources([tmp_path], None, None)
    (guide,) = sources.dive.guides
    torques_nm = guided_motion(sources.robot, guide, 0).torques_nm
    shafts_w = np.sum(torques_nm * guide.speeds_rad_s, axis=1)[10:-10].mean()
    assert shafts_w == pytest.approx(run.summary["mechanical_power_w"], rel=0.04)
