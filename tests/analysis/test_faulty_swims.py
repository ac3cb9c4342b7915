"""Swims that go wrong, as their frames tell it."""

import numpy as np
import pytest
from pytest import approx

from analysis.swims import SMALL, events, missed_share, rebuilt, swim
from eelbot import simulate
from support.paths import EXAMPLES
from support.pool import decoded


@pytest.mark.parametrize(
    "fault",
    [
        {"kind": "motor_jam", "vertebra": 3, "motor": 2},
        {"kind": "node_reset", "node": 2},
        {"kind": "head_reset"},
        {"kind": "bus_cut", "bus": 1, "for_s": 1},
    ],
    ids=lambda fault: fault["kind"],
)
def test_faults_and_refusals_are_those_that_the_robot_had(fault, tmp_path):
    run = swim(5, {"t_s": 4, "action": "arm"}, fault=[{"t_s": 2, **fault}])
    summary = rebuilt(tmp_path, run.frames).summary
    assert summary["final_state"] == "fault"
    for key in ("faults", "refusals"):
        assert run.summary[key]
        assert summary[key] == [
            row | {"t_s": approx(row["t_s"], abs=0.1)} for row in run.summary[key]
        ]


def test_an_emergency_stop_is_listed_once(tmp_path):
    analysis = rebuilt(tmp_path, swim(2, {"t_s": 1, "action": "estop"}).frames)
    assert [event for event in events(analysis, "command") if event[0]] == [(1, "estop")]
    assert events(analysis, "state")[-1] == (1, "estop")
    assert analysis.summary["gait"]["running_share"] == approx(0.5, abs=0.03)


def test_the_gait_is_the_one_broadcast_and_not_the_one_asked_for(tmp_path):
    run = swim(8, {"t_s": 0, "frequency_hz": 1.5, "amplitude_deg": 25}, robot=None)
    sent = decoded(run.frames, "Gait")
    sent_hz = sent["frequency"][sent["t_s"] >= 5]
    summary = rebuilt(tmp_path, run.frames, start_s=5).summary
    assert sent_hz.max() < 1.4
    assert summary["gait"]["frequency_hz"] == approx(
        {"median": np.median(sent_hz), "least": sent_hz.min(), "most": sent_hz.max()}, abs=0.013
    )
    assert [warning["name"] for warning in summary["warnings"]] == ["slowed"]


def test_lost_broadcasts_and_a_bus_off_show_on_the_right_board(tmp_path):
    faults = [
        {"t_s": 1, "for_s": 0.08, "kind": "bus_cut", "bus": 1},
        {"t_s": 2, "for_s": 0.5, "kind": "bus_off", "bus": 1, "node": 2},
    ]
    _, first, second = rebuilt(tmp_path, swim(3, fault=faults).frames).summary["bus_health"]
    assert (first["bus1_state"], first["bus1_missed"]) == ("active", approx(8, abs=1))
    assert (second["bus1_state"], second["bus2_state"]) == ("off", "active")


def test_nothing_is_invented_once_bus_2_is_cut(tmp_path):
    run = swim(5, {"t_s": 3, "action": "disarm"}, fault=[{"t_s": 2, "kind": "bus_cut", "bus": 2}])
    analysis = rebuilt(tmp_path, run.frames)
    summary, trace = analysis.summary, analysis.trace
    assert (summary["final_state"], summary["speed_m_s"]) == (None, None)
    assert events(analysis, "state")[-1] == (2, "unknown")
    assert events(analysis, "gap") == [(2, "bus 2 not heard from here on")]
    for series in (trace.position_m, trace.joints_deg, trace.electrical_power_w):
        assert np.isfinite(series[trace.t_s < 1.8]).all()
        assert np.isnan(series[trace.t_s > 2.1]).all()
    assert "energy covers no more" in " ".join(summary["notes"])


def test_the_track_survives_wrists_that_lost_their_zero(tmp_path):
    run = simulate(EXAMPLES / "limp_home.toml")
    analysis = rebuilt(tmp_path, run.frames)
    assert missed_share(run, analysis) < 0.10
    is_unknown = np.isnan(analysis.trace.joints_deg[-10]).all(axis=1)
    assert np.flatnonzero(is_unknown).tolist() == [2, 3]
    assert "no zero: vertebrae 3 to 4" in " ".join(analysis.summary["notes"])


def test_homing_counts_for_no_tracking_error(tmp_path):
    run = simulate({"duration_s": 60, "start": "unknown", "at": [{"action": "home"}]}, SMALL)
    analysis = rebuilt(tmp_path, run.frames)
    assert np.isfinite(analysis.trace.joints_deg).any()
    assert (run.summary["final_state"], run.summary["tracking_rms_deg"]) == ("idle", 0)
    assert analysis.summary["tracking_rms_deg"] is None


def test_astern_is_negative(tmp_path):
    run = swim(14, {"t_s": 0, "frequency_hz": -0.5}, robot=None)
    assert run.summary["speed_m_s"] < -0.05
    summary = rebuilt(tmp_path, run.frames).summary
    assert summary["speed_m_s"] == approx(run.summary["speed_m_s"], rel=0.05)
