"""A log from elsewhere agrees if the robot was healthy, and names the part if it was not."""

import json

import numpy as np
import pytest

import eelbot
from analysis.verify.verdicts import ARM, divergence_in, verdict_on
from support.live import SMALL, LiveSimulation
from support.pool import Pool
from support.random_dives import capture, heard_on_link, misjudgements
from support.shell import eel_here, one_line

WEAK = {"vertebra": 7, "motor": 2, "torque_nm_per_a": 0.7 * 0.0435}


def swim(robot=SMALL, duration_s=4, at=(), **scenario):
    scenario = {"duration_s": duration_s, "seed": 5, "at": [ARM, *at], **scenario}
    return eelbot.simulate(scenario, robot).frames


@pytest.fixture(scope="module")
def healthy():
    return swim(duration_s=9, at=[{"t_s": 7, "yaw_bend_deg": 3, "frequency_hz": 0.6}])


@pytest.fixture(scope="module")
def weak(tmp_path_factory):
    return capture(tmp_path_factory.mktemp("weak"), swim({"motor": [WEAK]}))


def test_a_healthy_robot_agrees_on_another_clock_and_seed(healthy, tmp_path):
    verdict = verdict_on(capture(tmp_path, healthy))
    assert (verdict["agree"], verdict["method"]) == (True, "tolerance")
    assert verdict["compared"]["duration_s"] > 8.9
    assert len(verdict["motors"]) == 4 * 3 + 2 and verdict["motors"][0]["score"] < 0.3


def test_a_log_may_begin_in_mid_swim(healthy, tmp_path):
    assert verdict_on(capture(tmp_path, healthy[healthy["t_s"] > 1.73]))["agree"]


def test_a_weak_motor_is_named_and_stands_out(weak):
    verdict = verdict_on(weak)
    first, second, *_ = verdict["motors"]
    for found in (verdict["divergence"], first):
        assert (found["node"], found["vertebra"], found["motor"]) == (4, 7, 2)
    assert first["score"] > 3 * second["score"]


def test_wider_tolerances_pass_it_and_are_stated(weak):
    result = eel_here("replay", weak, "--verify", "--tolerance", 20)
    assert result.returncode == 0
    assert "logged / simulated):\n  node 4, vertebra 7, motor 2 " in result.stdout
    assert "0.16 A + 300 %" in result.stdout


def test_a_robot_that_swims_too_slowly_diverges_unless_it_has_no_paddle_wheel(tmp_path):
    log = capture(
        tmp_path, swim(SMALL | {"water": {"friction": 0.04}}, 16, [{"frequency_hz": 1, "t_s": 1}])
    )
    verdict = verdict_on(log)
    assert (verdict["divergence"]["signal"], verdict["divergence"]["kind"]) == ("speed", "mean")
    assert verdict["sensors"][0]["logged"] < 0.85 * verdict["sensors"][0]["simulated"]
    (robot := tmp_path / "robot.toml").write_text("vertebrae = 4\nsensors.speed_m_per_pulse = 0")
    notes = verdict_on(log, "--robot", robot)["notes"]
    assert "Not compared, for lack of a sensor or of enough swimming: HeadWater.speed." in notes


@pytest.mark.parametrize(
    "robot, signal",
    [
        ({"ballast": [{"vertebra": 2, "mass_kg": 0.3}]}, "depth"),
        ({"battery": {"board_w": 5}}, "current"),
    ],
)
def test_the_heads_other_sensors_count_too(tmp_path, robot, signal):
    verdict = verdict_on(capture(tmp_path, swim(SMALL | robot, 7)))
    assert not verdict["agree"] and verdict["sensors"][0]["signal"] == signal


@pytest.mark.slow
@pytest.mark.parametrize("seed", [9, 19])
def test_neither_clipped_drives_nor_fins_that_a_script_steps_are_blamed(seed):
    assert misjudgements(seed) == []


def test_a_run_is_held_to_the_robot_that_is_given(tmp_path):
    run, nominal = tmp_path / "run", tmp_path / "nominal.toml"
    nominal.write_text("vertebrae = 12")
    eelbot.simulate({"duration_s": 3.5, "at": [ARM]}, {"motor": [WEAK]}, out=run)
    assert divergence_in(run, "vertebra motor", "--robot", nominal) == (7, 2)


@pytest.mark.parametrize(
    "fault, keys, expected",
    [
        ({"kind": "motor_jam", "vertebra": 3, "motor": 1}, "node vertebra motor", (2, 3, 1)),
        ({"kind": "node_hang", "node": 2}, "node signal logged", (2, "fault", "node_silent")),
        ({"kind": "leak", "node": 1}, "node", (1,)),
        ({"kind": "compass_jump", "by_deg": 60}, "signal", ("heading_jumped",)),
        ({"kind": "head_reset"}, "node logged", (0, "head_reset")),
    ],
)
def test_a_fault_is_placed(tmp_path, fault, keys, expected):
    log = capture(tmp_path, swim(duration_s=3, fault=[{"t_s": 2, **fault}]), loss=0)
    t_s, *found = divergence_in(log, f"t_s {keys}")
    assert 2 <= t_s < 2.5 and tuple(found) == expected


def test_a_cut_bus_is_not_taken_for_lost_frames(tmp_path):
    """As heard on the link, where the head goes on talking."""
    pool = Pool([ARM], [{"t_s": 2, "kind": "bus_cut", "bus": 2}], SMALL)
    log = capture(tmp_path, heard_on_link(pool, 3.5), loss=0)
    assert divergence_in(log, "signal") == ("bus2_down",)


@pytest.mark.parametrize("kept_bus, agrees", [(2, True), (3, True), (None, False)])
def test_a_stop_is_an_input_wherever_it_was_heard(tmp_path, kept_bus, agrees):
    frames = swim(duration_s=3, at=[{"t_s": 2.5, "action": "estop"}])
    frames = frames[(frames["id"] != 0) | (frames["bus"] == kept_bus)]
    assert verdict_on(capture(tmp_path, frames, loss=0))["agree"] == agrees


@pytest.mark.parametrize(
    "is_kept, cause",
    [
        (lambda frames: frames["bus"] != 3, "no operator frames"),
        (lambda frames: frames["bus"] != 1, "no Gait frames"),
        (lambda frames: frames["bus"] != 2, "no HeadStatus frames"),
        (lambda frames: frames["t_s"] < 0.4, "nothing to compare"),
        (lambda frames: frames["t_s"] > 8, "nothing to compare"),
    ],
)
def test_a_log_that_cannot_be_judged_is_refused(healthy, tmp_path, is_kept, cause):
    log = capture(tmp_path, healthy[is_kept(healthy)])
    message = one_line(eel_here("replay", log, "--verify"), 2)
    assert str(log) in message and cause in message


def test_a_log_past_the_limit_is_refused(healthy, tmp_path, monkeypatch):
    monkeypatch.setattr("eelbot.analysis.verify.approximate.compare._MOST_S", 8)
    result = eel_here("replay", capture(tmp_path, healthy, 0), "--verify")
    assert "limits of 8 s" in one_line(result, 2)


@pytest.mark.slow
@pytest.mark.parametrize("way", ["link", 2])
def test_a_live_run_agrees_even_if_it_was_killed(tmp_path, way):
    run, scenario = tmp_path / "run", tmp_path / "swim.toml"
    scenario.write_text(
        'duration_s = 4\nat = [{action = "arm", frequency_hz = 0.5, amplitude_deg = 14}]'
    )
    with LiveSimulation(way, speed=1, seed=9) as sim:
        assert eel_here("run", scenario, "--out", run, *sim.options).returncode == 0
    verdict = verdict_on(run)
    assert (verdict["divergence"], verdict["method"]) == (None, "tolerance")
    (run / "summary.json").write_text(json.dumps({"runtime": "live", "interrupted": True}))
    assert verdict_on(run)["agree"]


@pytest.mark.slow
def test_ordinary_spread_is_well_within_the_tolerances(tmp_path):
    rng = np.random.default_rng(2)
    motors = [
        {"vertebra": vertebra, "motor": motor, "torque_nm_per_a": torque, "resistance_ohm": ohm}
        for vertebra in range(1, 13)
        for motor in (1, 2, 3)
        for torque, ohm in [(rng.uniform(0.9, 1.1, 2) * [0.0435, 91.4]).tolist()]
    ]
    robots = [{"water": {"cross_drag": drag}} for drag in (0.8, 1.2)]
    for robot in [{"motor": motors}, {"battery": {"charge": 0.4}}, *robots]:
        verdict = verdict_on(capture(tmp_path, swim(robot, 12)))
        assert verdict["agree"] and verdict["motors"][0]["score"] < 0.5


@pytest.mark.slow
@pytest.mark.parametrize(
    "vertebra, motor, loss", [(1, 1, 0.5), (2, 2, 0.3), (7, 2, 0.2), (12, 2, 0.3), (7, 3, 0.5)]
)
def test_a_weak_motor_is_found_all_along_the_body(tmp_path, vertebra, motor, loss):
    weak = {"vertebra": vertebra, "motor": motor, "torque_nm_per_a": (1 - loss) * 0.0435}
    log = capture(tmp_path, swim({"motor": [weak]}, 12))
    assert divergence_in(log, "vertebra motor") == (vertebra, motor)
