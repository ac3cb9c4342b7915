"""A captured step against the physics, and the command that plots it."""

import json

import numpy as np
import pytest

from eelbot import EelError
from eelbot.live.bringup.step_response import StepResponse
from eelbot.live.settings.client import SettingsClient
from eelbot.live.settings.names import parse
from live.bringup.probed_robot import ProbedRobot
from support.shell import eel_here, one_line


def mismatch_deg(probed, name, capture):
    """From the true angle, at the best whole delay."""
    true_deg = probed.seen(name)[0]
    spans = np.lib.stride_tricks.sliding_window_view(true_deg, len(capture.t_s))
    return np.abs(spans - spans[:, :1] - capture.position_deg).max(axis=1).min()


@pytest.mark.parametrize("name, step_deg", [("v02.q1", 2), ("fin.port", -5)])
def test_the_capture_is_what_the_motor_did(name, step_deg):
    probed = ProbedRobot()
    capture = probed.client.capture(probed.motor(name), step_deg, 0.3)
    assert (capture.ending, probed.driven(), probed.volts.any()) == ("finished", [name], False)
    assert capture.setpoint_deg == pytest.approx([0] * 10 + [step_deg] * 290)
    assert mismatch_deg(probed, name, capture) < 0.07  # half a millisecond at full speed
    assert capture.position_deg[-1] == pytest.approx(step_deg, abs=0.05)
    true_a = np.abs(probed.seen(name)[1]).max()
    assert capture.figures()["peak_current_a"] == pytest.approx(true_a, 0.1)


def test_figures_of_responses_with_known_answers():
    t_s = np.arange(490) / 1000
    lag = StepResponse(
        "", -2, "finished", t_s, t_s * 0 - 2, -2 * (1 - np.exp(-t_s / 0.02)), t_s * 0
    )
    assert lag.figures()["rise_time_s"] == pytest.approx(0.02 * np.log(9), abs=1e-4)
    assert lag.figures()["overshoot_percent"] == 0
    ringing = 1 - np.exp(-30 * t_s) * (np.cos(40 * t_s) + 0.75 * np.sin(40 * t_s))
    figures = StepResponse("", 1, "finished", t_s, t_s * 0 + 1, ringing, -t_s).figures()
    assert figures["overshoot_percent"] == pytest.approx(100 * np.exp(-0.75 * np.pi), abs=0.1)


def test_it_uses_the_gains_that_were_just_stored():
    probed = ProbedRobot()
    damped = probed.client.capture(probed.motor("v01.q3"), 0.5, 0.15).figures()
    SettingsClient(probed).write(parse(probed.robot, ["v01.q3.kd_v_s_per_rad=0"])[1])
    probed.exchange([], 0.2)
    ringing = probed.client.capture(probed.motor("v01.q3"), -0.5, 0.15).figures()
    assert damped["overshoot_percent"] < 3 < 15 < ringing["overshoot_percent"]


def test_lost_and_damaged_frames_change_nothing():
    probed = ProbedRobot(fault=[{"kind": "frame_loss", "bus": 2, "rate": 0.1}])
    rng = np.random.default_rng(1)
    probed.spoil = lambda frames: [
        (ident, data[:-1] + bytes([rng.integers(256)]) if rng.random() < 0.1 else data)
        for ident, data in frames
    ]
    capture = probed.client.capture(probed.motor("v03.q2"), 1, 0.2)
    assert (capture.ending, len(capture.t_s)) == ("finished", 200)
    assert mismatch_deg(probed, "v03.q2", capture) < 0.07 and np.abs(capture.current_a).max() < 0.45


@pytest.mark.parametrize("gain", [4000, 200])
@pytest.mark.parametrize(
    "kind, ending, most_deg",
    [("encoder_reversed", "ran_away", 1.5), ("encoder_stuck", "stalled", 3.5)],
)
def test_a_bad_encoder_cannot_run_away(kind, ending, most_deg, gain):
    fault = {"kind": kind, "vertebra": 2, "motor": 1}
    probed = ProbedRobot(fault=[fault], robot={"motors": {"kp_v_per_rad": gain}})
    capture = probed.client.capture(probed.motor("v02.q1"), 2, 0.5)
    true_deg, true_a = probed.seen("v02.q1")
    assert (capture.ending, probed.faults, probed.volts.any()) == (ending, [], False)
    assert np.abs(true_deg).max() < most_deg and np.abs(true_a).max() < 0.41


@pytest.mark.parametrize(
    "motors, kind, ending",
    [
        ({"rotor_kg_m2": 1e-5, "encoder_counts": 64}, None, "finished"),
        ({"rotor_kg_m2": 1e-4}, None, "finished"),
        ({"rotor_kg_m2": 1e-5}, "encoder_stuck", "stalled"),
        ({}, "motor_jam", "stalled"),
    ],
)
def test_a_heavy_rotor_is_slow_and_not_stalled(motors, kind, ending):
    fault = [{"kind": kind, "vertebra": 2, "motor": 1}] if kind else []
    probed = ProbedRobot(fault=fault, robot={"motors": motors})
    capture = probed.client.capture(probed.motor("v02.q1"), 2, 0.5)
    assert (capture.ending, capture.position_deg.max() > 2) == (ending, not kind)


def test_a_step_onto_a_known_stop_is_refused():
    probed = ProbedRobot(pose_deg=[[0, 0, 3.9], [0, 14.8, 0], [0, 0, 0]])
    for node in probed.world.nodes:  # A jig would have called this pose straight.
        for motor, true_rad in zip(node.motors, probed.world.swimmer.angle_rad[2:8], strict=False):
            motor.set_angle(round(1e6 * np.degrees(true_rad)))
    for name, step_deg in (("v01.q3", 1), ("v02.q1", 1), ("v02.q2", -1)):
        assert probed.client.check_room(probed.robot, probed.motor(name), -step_deg)
        with pytest.raises(EelError, match="would press on a stop"):
            probed.client.check_room(probed.robot, probed.motor(name), step_deg)
    unhomed = ProbedRobot(start="unknown")
    assert not unhomed.client.check_room(unhomed.robot, unhomed.motor("fin.port"), 5)


def test_the_command_writes_a_table_and_a_page_and_overwrites_neither(tmp_path):
    arguments = ("scope", "V03.Q1", "--step=-1.5", "--duration=0.2", "--out", tmp_path / "a.html")
    facts = json.loads(eel_here(*arguments, "--json").stdout)
    table = np.genfromtxt(tmp_path / "a.csv", delimiter=",", names=True)
    rising = table["t_s"][(table["position_deg"] <= -0.15) & (table["position_deg"] > -1.35)]
    assert facts["rise_time_s"] == pytest.approx(np.ptp(rising), abs=0.002)
    assert (len(table), facts["simulated"]) == (200, True)
    assert f"{1000 * facts['rise_time_s']:.1f} ms" in (tmp_path / "a.html").read_text("utf-8")
    assert "already exists" in one_line(eel_here(*arguments), 2)


@pytest.mark.parametrize(
    "words, cause",
    [
        ("scope v13.q1", "no such motor"),
        ("scope v01.q1 --step 0", "--step"),
        ("scope v01.q1 --step nan", "--step"),
        ("scope v01.q1 --duration 0.6", "--duration"),
        ("scope v01.q1 --out .", "must end in"),
        ("jog v01.q1 --current -1", "--current"),
        ("jog v01.q1", "needs a terminal"),
    ],
)
def test_bad_input(words, cause):
    assert cause in one_line(eel_here(*words.split()), 2)
