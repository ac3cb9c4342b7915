"""The built-in tour, rebuilt from its frames and held against the physics."""

import numpy as np
import pytest
from pytest import approx

from analysis.swims import events, missed_share, saved, true
from eelbot import simulate
from eelbot.analysis import analyse
from eelbot.logs.readers.log import Log


@pytest.fixture(scope="module")
def run():
    return simulate()


@pytest.fixture(scope="module")
def log(run, tmp_path_factory):
    return Log(saved(tmp_path_factory.mktemp("tour"), run.frames))


@pytest.fixture(scope="module")
def whole(log):
    return analyse(log)


def test_the_track_ends_near_the_true_end_and_follows_it_on_the_way(run, whole):
    assert missed_share(run, whole) < 0.10
    trace = whole.trace
    north_m, east_m, depth_m = (true(run, f"{n}_m", trace.t_s) for n in ("north", "east", "depth"))
    assert trace.position_m[:, 0] == approx(north_m, abs=1)
    assert trace.position_m[:, 1] == approx(east_m, abs=1)
    assert trace.position_m[:, 2] == approx(depth_m, abs=0.03)


def test_the_figures_are_those_of_the_physics(run, whole):
    shares = {
        "mechanical_power_w": 0.15,
        "electrical_power_w": 0.03,
        "steady_electrical_power_w": 0.03,
        "battery_power_w": 0.02,
        "endurance_min": 0.02,
        "distance_m": 0.02,
        "speed_m_s": 0.02,
        "mean_speed_m_s": 0.02,
        "tracking_rms_deg": 0.05,
        "bus1_load": 0.001,  # The simulated wire counts its stuff bits by itself.
        "bus2_load": 0.001,
    }
    for key, share in shares.items():
        assert whole.summary[key] == approx(run.summary[key], rel=share), key
    assert whole.summary["energy_wh"] == approx(run.summary["battery_power_w"] / 60, rel=0.02)


def test_every_joint_has_its_true_shape(run, whole):
    trace = whole.trace
    for v in range(12):
        for i, axis in enumerate(("yaw", "pitch", "roll")):
            true_deg = true(run, f"v{v + 1:02}_{axis}_deg", trace.t_s[1:-1])
            assert np.abs(trace.joints_deg[1:-1, v, i] - true_deg).max() < 0.3, (v, axis)


def test_every_motor_has_its_own_tracking_error(run, whole):
    assert len(whole.summary["motors"]) == 36
    for motor in whole.summary["motors"]:
        v, m = motor["vertebra"], motor["motor"]
        errors_deg = run.setpoints_deg[:, v - 1, m - 1] - run.truth[f"v{v:02}_q{m}_deg"]
        true_deg = np.sqrt(np.nanmean(errors_deg**2))
        assert motor["tracking_rms_deg"] == approx(true_deg, rel=0.1, abs=0.015), (v, m)


def test_the_timeline_is_the_scenario(whole):
    assert events(whole, "state") == [(0, "idle"), (0, "armed")]
    assert set(events(whole, "command")) == {
        (0, "arm"),
        (0, "frequency_hz = 0.5, amplitude_deg = 14"),
        (0, "fin_pitch_deg = -2"),
        (10, "yaw_bend_deg = 5"),
        (19, "yaw_bend_deg = 0"),
        (19, "fin_pitch_deg = -15"),
        (27, "yaw_bend_deg = -4"),
        (27, "fin_pitch_deg = -2"),
        (37, "frequency_hz = 0.6, amplitude_deg = 16, wavelength_vertebrae = 10, yaw_bend_deg = 0"),
    }
    assert [whole.summary[key] for key in ("faults", "warnings", "silences")] == [[], [], []]
    assert whole.summary["gait"]["yaw_bend_deg"] == {"median": 0, "least": -4, "most": 5}


def test_one_pass_has_its_own_figures_and_gait(run, log):
    summary = analyse(log, start_s=45, end_s=60).summary
    assert (summary["start_s"], summary["duration_s"]) == approx((45, 15), abs=0.02)
    assert summary["mean_speed_m_s"] == approx(run.summary["speed_m_s"], rel=0.02)
    steady_w = run.summary["steady_electrical_power_w"]
    assert summary["electrical_power_w"] == approx(steady_w, rel=0.03)
    gait = summary["gait"]
    assert (gait["varied"], gait["running_share"]) == ([], 1)
    keys = "frequency_hz", "amplitude_deg", "wavelength_vertebrae"
    assert [gait[key]["median"] for key in keys] == [0.6, 16, 10]
