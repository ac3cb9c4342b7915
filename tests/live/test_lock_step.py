"""`connect_sim`, joint commands from a script, and what `observe` tells."""

import json
import math
import subprocess
import sys
import threading

import numpy as np
import pytest

import eelbot
from eelbot import EelError, InputError
from support.live import SMALL, LiveSimulation
from support.shell import eel_here

MIXED = SMALL | {"segment": [{"vertebra": 2, "reversed": True}]}
POSE_DEG = np.array([[12, -6, 2], [-15, 8, 2.5], [5, 10, 0], [-9, -4, 1]])
SCRIPT = """
import numpy as np

with connection as eel:
    eel.arm()
    while (t_s := eel.time_s) < 4:
        joints_deg = np.zeros_like(eel.observe()["joints_deg"])
        joints_deg[:, 0] = min(t_s, 1) * 20 * np.sin(4 * t_s - np.arange(4))
        eel.set_joints(joints_deg)
        eel.wait(0.02)
        steps += 1
    seen = eel.observe()
"""


def hold(eel, pose_deg, duration_s, step_s=0.02):
    for _ in range(round(duration_s / step_s)):
        eel.set_joints(pose_deg)
        eel.wait(step_s)


def swim(connection):
    names = {"connection": connection, "steps": 0}
    exec(SCRIPT, names)
    return names["steps"], names["seen"]


def test_time_passes_only_in_waits_and_rounding_does_not_add_up():
    with eelbot.connect_sim(robot=SMALL) as eel:
        assert isinstance(eel, eelbot.LiveRobot)
        assert (eel.state, eel.status()["state"], eel.observe()["time_s"]) == ("idle", "idle", 0)
        for _ in range(30):
            eel.wait(1 / 30)
        eel.wait(-1)
        assert eel.time_s == eel.truth()["time_s"] == 1
        assert 0.01 < eel.status()["bus1_load"] < 0.015  # 100 frames of about 125 bits


@pytest.mark.parametrize("step_s", [0.01, 0.02, 0.1])
def test_the_joints_go_where_they_are_told_and_the_robot_reports_it(step_s):
    with eelbot.connect_sim(robot=MIXED) as eel:
        eel.arm()
        hold(eel, POSE_DEG, 3, step_s)
        seen, truth = eel.observe(), eel.truth()
    np.testing.assert_allclose(truth["joints_deg"], POSE_DEG, atol=0.1)
    np.testing.assert_allclose(seen["joints_deg"], truth["joints_deg"], atol=0.03)
    for key, within in {"roll_deg": 2, "pitch_deg": 2, "heading_deg": 3, "depth_m": 0.03}.items():
        assert seen[key] == pytest.approx(truth[key], abs=within)
    assert not seen["is_limited"]


def test_what_it_observes_is_what_the_dbc_decodes():
    with eelbot.connect_sim({"launch": {"north_m": 7, "east_m": -3}}, SMALL) as eel:
        eel.arm()
        eel.steer(frequency_hz=0.6, amplitude_deg=15, fin_pitch_deg=-5)
        eel.wait(3)
        seen = eel.observe()
        for key, message, signals in [
            ("currents_a", "Effort03", ("q1_current", "q2_current", "q3_current")),
            ("cranks_deg", "Cranks03", ("q1", "q2", "q3")),
        ]:
            assert list(seen[key][2]) == pytest.approx([eel.read(message)[s] for s in signals])
        assert seen["speed_m_s"] == pytest.approx(eel.read("HeadWater")["speed"])
        assert seen["battery_a"] == pytest.approx(eel.read("HeadBattery")["current"])
        assert list(seen["fins_deg"]) == pytest.approx([-5, -5], abs=0.3)
        assert (seen["north_m"], seen["east_m"]) == pytest.approx((7.2, -3), abs=0.5)


def test_what_the_robot_does_not_know_is_nan():
    no_paddle = SMALL | {"sensors": {"speed_m_per_pulse": 0}}
    with eelbot.connect_sim({"start": "unknown"}, no_paddle) as eel:
        eel.zero(2)
        seen = eel.observe()
    assert np.isnan(seen["joints_deg"]).all(axis=1).tolist() == [True, False, True, True]
    assert math.isnan(seen["speed_m_s"])
    with eelbot.connect_sim({"fault": [{"t_s": 0.1, "kind": "bus_cut", "bus": 2}]}, SMALL) as eel:
        eel.wait(1)
        seen = eel.observe()
    assert np.isnan(seen["currents_a"]).all()
    assert seen["depth_m"] == pytest.approx(2, abs=0.05)


def test_a_limited_command_is_told_and_a_silence_eases_the_robot():
    with eelbot.connect_sim(robot=SMALL) as eel:
        eel.arm()
        hold(eel, np.full((4, 3), [80, 0, 0]), 2)
        assert eel.observe()["is_limited"]
        assert eel.truth()["joints_deg"][:, 0] == pytest.approx(29, abs=0.2)
        silent_s = eel.time_s
        with pytest.raises(EelError, match="joints_lost"):
            eel.wait(5)
        assert 0.45 < eel.time_s - silent_s < 0.6
        assert eel.state == "fault"


def test_a_pose_beyond_a_reversed_wrists_own_stops_is_told_as_limited():
    with eelbot.connect_sim(robot=MIXED) as eel:
        eel.arm()
        hold(eel, POSE_DEG * [1, 1, -1], 3)
        assert eel.truth()["joints_deg"][1, 2] > -2
        assert eel.observe()["is_limited"]


def test_it_returns_to_the_wave_and_plays_a_table(tmp_path):
    (tmp_path / "bend.csv").write_text("t_s,v02_yaw_deg\n0,0\n1,10\n2,10\n")
    with eelbot.connect_sim(robot=SMALL) as eel:
        eel.arm()
        hold(eel, POSE_DEG, 1)
        eel.steer(joints=False)
        eel.wait(4)
        assert abs(eel.truth()["joints_deg"]).max() < 0.1
        eel.steer(joints=tmp_path / "bend.csv")
        eel.wait(1.9)
        assert eel.truth()["joints_deg"][:, 0] == pytest.approx([0, 10, 0, 0], abs=0.1)


@pytest.mark.parametrize(
    "given, cause",
    [
        (np.zeros((12, 3)), r"must be \(4, 3\)"),
        ([[0, 0, 0]] * 3 + [[0, math.nan, 0]], "pitch of vertebra 4 is nan"),
        ("straight", "array of numbers"),
    ],
)
def test_a_bad_pose_is_refused(given, cause):
    with eelbot.connect_sim(robot=SMALL) as eel, pytest.raises(InputError, match=cause):
        eel.set_joints(given)


@pytest.mark.parametrize("step_s, rate", [(0.01, "100 Hz"), (0.016, "62.5 Hz")])
def test_a_rate_that_bus_1_cannot_carry_is_refused_with_the_reason(step_s, rate):
    with eelbot.connect_sim(robot={"vertebrae": 48}) as eel:
        eel.arm()
        hold(eel, np.ones((48, 3)), 0.3)
        with pytest.raises(InputError, match=f"{rate} .* 48 vertebrae, bus 1 carries .* 50 Hz"):
            hold(eel, np.ones((48, 3)), 0.5, step_s)


def test_commands_that_jitter_has_bunched_are_not_too_fast():
    with eelbot.connect_sim(robot=SMALL) as eel:
        eel.arm()
        for _ in range(50):
            for _ in range(4):
                eel.set_joints(POSE_DEG)
            eel.wait(0.04)
        assert eel.state == "armed"


def test_closing_records_until_the_robot_is_straight(tmp_path):
    with eelbot.connect_sim(robot=SMALL, out=tmp_path) as eel:
        eel.arm()
        hold(eel, POSE_DEG, 1.5)
    yaw_deg = np.genfromtxt(tmp_path / "truth.csv", delimiter=",", names=True)["v01_yaw_deg"]
    assert (yaw_deg.max(), yaw_deg[-1]) == pytest.approx((POSE_DEG[0, 0], 0), abs=0.5)


def test_the_summarys_speed_is_the_swims_and_not_the_eases(tmp_path):
    with eelbot.connect_sim(robot=SMALL, out=tmp_path) as eel:
        eel.arm()
        eel.steer(frequency_hz=0.6, amplitude_deg=15)
        eel.wait(6 - eel.time_s)
        before_m = eel.truth()["swum_m"]
        eel.wait(2)
        speed_m_s = (eel.truth()["swum_m"] - before_m) / 2
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["speed_m_s"] == pytest.approx(speed_m_s, rel=0.005)


def test_closing_ends_the_wait_of_another_thread():
    eel = eelbot.connect_sim(robot=SMALL)
    (closer := threading.Timer(0.05, eel.close)).start()
    with pytest.raises(EelError, match="closed"):
        eel.wait(600)
    closer.join()


def test_a_robot_on_the_boards_of_an_earlier_one_is_as_new():
    def ending(scenario):
        with eelbot.connect_sim(scenario, SMALL) as eel:
            assert eel.status()["head"]["stored_fault"] == "none"
            eel.arm()
            hold(eel, POSE_DEG, 0.5)
            return eel.truth()

    eelbot.connect_sim(robot={"vertebrae": 2}).close()  # Its boards are of no use to the next.
    first = ending(None)
    leak = {"fault": [{"t_s": 0.1, "kind": "leak", "node": 1}]}
    with eelbot.connect_sim(leak, SMALL) as eel:
        eel.arm()
        with pytest.raises(EelError, match="leak"):
            eel.wait(3)
        eel.estop()
        eel._session.wait_for(lambda: False, 3)  # for the fault to be stored
    np.testing.assert_equal(ending(None), first)
    with pytest.raises(EelError, match="closed"):
        eel.truth()


def test_the_same_calls_give_the_same_log_which_verifies(tmp_path):
    place = {"pool": {"length_m": 9, "width_m": 4, "depth_m": 1}, "positioning": {}}
    for name in "ab":
        steps, _ = swim(eelbot.connect_sim(place, SMALL, out=tmp_path / name))
        assert steps == 199  # Arming has taken one.
    assert (tmp_path / "a/can.log").read_bytes() == (tmp_path / "b/can.log").read_bytes()
    assert json.loads((tmp_path / "a/summary.json").read_text())["final_state"] == "idle"
    verdict = eel_here("replay", tmp_path / "a", "--verify", "--json")
    assert (verdict.returncode, json.loads(verdict.stdout)["method"]) == (0, "exact")
    with pytest.raises(InputError, match="already holds"):
        eelbot.connect_sim(out=tmp_path / "a")


@pytest.mark.slow
@pytest.mark.parametrize("way", ["link", 1])
def test_one_script_swims_in_lock_step_and_in_real_time(way, tmp_path):
    _, stepped = swim(eelbot.connect_sim(robot=SMALL, out=tmp_path / "stepped"))
    with LiveSimulation(way, speed=0.7) as simulation:
        _, live = swim(eelbot.connect(**simulation.keywords, out=tmp_path / "live"))
        assert simulation.faults == []
    assert live["speed_m_s"] == pytest.approx(stepped["speed_m_s"], abs=0.04)
    assert stepped["speed_m_s"] > 0.1
    for name in ("stepped", "live"):
        for command in (["replay", "--verify"], ["report"]):
            result = eel_here(*command, tmp_path / name)
            assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.slow
def test_a_script_that_forgets_to_close_still_gets_its_run_folder(tmp_path):
    script = "import eelbot; eel = eelbot.connect_sim(out='run'); eel.arm(); 1 / 0"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert json.loads((tmp_path / "run/summary.json").read_text())["final_state"] == "idle"
