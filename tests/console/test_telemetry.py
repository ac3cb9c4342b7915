"""What the console shows, against the physics that the frames came from."""

import functools
import math

import numpy as np
import pytest

from analysis.swims import SMALL, swim, true
from eelbot import load_robot, simulate
from eelbot.console.telemetry.view import TelemetryView
from eelbot.logs.history import FrameHistory
from eelbot.logs.timeline import Observations, Timeline
from eelbot.protocol.frames import HEAD_BATTERY, HEAD_POSITION, HEAD_ROUTE, HEAD_WATER
from eelbot.protocol.route import Route
from support.pool import CRUISE, Pool, decoded


def telemetry_of(frames, robot=SMALL):
    history = FrameHistory()
    history.add_log(frames)
    return TelemetryView(history, load_robot(robot))


@functools.cache
def diving_turn():
    """It passes through north, where a plain mean of headings would give south."""
    turn = {"t_s": 3, "yaw_bend_deg": -3, "fin_pitch_deg": -10}
    return swim(24, {"yaw_bend_deg": 3}, turn, robot={})


def values(telemetry, t_s):
    return {name: one["value"] for name, one in telemetry.at(t_s)["readings"].items() if one}


def test_the_pose_is_the_true_one():
    run = diving_turn()
    pose = telemetry_of(run.frames, {}).at(15)["pose"]
    axes = ("yaw", "pitch", "roll")
    truth = [[true(run, f"v{v:02d}_{axis}_deg", 14.98) for axis in axes] for v in range(1, 13)]
    assert np.abs(truth).max() > 10
    assert np.array(pose["joints_deg"]) == pytest.approx(np.array(truth), abs=1.2)  # 25 ms of it
    assert pose["is_known"]


def test_the_instruments_are_steady_and_true():
    run = diving_turn()
    telemetry, headings_deg = (
        telemetry_of(run.frames, {}),
        np.unwrap(run.truth["heading_deg"], period=360),
    )
    assert headings_deg.min() < -30 < 5 < headings_deg.max()
    for t_s in np.arange(5, 24, 0.7):
        shown, stroke = values(telemetry, t_s), np.abs(run.truth["t_s"] - (t_s - 1)) <= 1
        assert abs((shown["course_deg"] - headings_deg[stroke].mean() + 180) % 360 - 180) < 1
        assert shown["depth_m"] == pytest.approx(true(run, "depth_m", t_s), abs=0.03)
        sunk_m = true(run, "depth_m", t_s - 0.1) - true(run, "depth_m", t_s - 2.1)
        assert shown["sink_m_s"] == pytest.approx(sunk_m / 2, abs=0.01)
    assert shown["sink_m_s"] > 0.05
    assert shown["speed_m_s"] == pytest.approx(run.summary["speed_m_s"], rel=0.1)


def test_a_track_that_grows_as_frames_come_ends_where_the_robot_did():
    """The head is one of release 0.1, and reports no position."""
    unsent = HEAD_POSITION.ident, HEAD_ROUTE.ident
    run, history = diving_turn(), FrameHistory(keep_s=5)
    telemetry = TelemetryView(history, load_robot())
    for part in np.array_split(run.frames[~np.isin(run.frames["id"], unsent)], 120):
        for t_s, _, ident, length, data in part.tolist():
            history.add(t_s, ident, bytes(data[:length]))
        telemetry.track.extend(t_s - 0.2)
    true_m = run.truth["north_m"][-1], run.truth["east_m"][-1]
    shown_m = telemetry.at(24)["pose"]["position_m"][:2]
    assert math.dist(shown_m, true_m) < 0.08 * run.summary["distance_m"]
    assert telemetry.at(24)["swum_m"] == pytest.approx(run.summary["distance_m"], rel=0.08)
    track = telemetry.track.shown(24)
    assert track["points"][0][1:3] == pytest.approx([0, 0], abs=0.1)
    assert track["wake"][0] == track["points"][-1][1:]


def test_the_track_follows_the_fixes_from_the_launch_and_shows_the_current():
    site = {"launch": {"north_m": 4, "east_m": 5}, "current": {"east_m_s": 0.2}, "positioning": {}}
    run = simulate({"duration_s": 12, "at": [CRUISE], **site}, SMALL)
    telemetry = telemetry_of(run.frames)
    telemetry.track.extend(12)
    track = telemetry.track.shown(12)
    assert track["breaks"] == [] and len(track["points"]) > 55
    for t_s, *place_m, _ in track["points"]:
        assert math.dist(place_m, [true(run, name, t_s) for name in ("north_m", "east_m")]) < 0.3
    assert telemetry.at(12)["navigation"]["current_m_s"] == pytest.approx([0, 0.2], abs=0.05)


def test_a_robot_that_is_told_its_place_is_never_drawn_on_the_way_there():
    pool = Pool([], robot=SMALL).run_to(1)
    pool.simulation.pilot.load(Route((), (30, 20)))
    telemetry = telemetry_of(pool.run_to(3).frames)
    for t_s in np.arange(0.5, 3, 0.04):
        telemetry.track.extend(t_s - 0.2)
        assert telemetry.track.position_m(t_s) in ([0, 0], [30, 20])
    track = telemetry.track.shown(3)
    (row,) = track["breaks"]
    assert [one[1] for one in track["points"][row - 1 : row + 1]] == [0, 30]


def test_the_time_left_is_when_the_battery_stops_the_robot():
    robot = SMALL | {"battery": {"capacity_ah": 0.01, "charge": 0.5}}
    run = swim(100, robot=robot)
    (fault,) = run.summary["faults"]
    assert fault["name"] == "battery_flat"
    for t_s in (15, 30):
        left_s = 60 * values(telemetry_of(run.frames, robot), t_s)["left_min"]
        assert t_s + left_s == pytest.approx(fault["t_s"], rel=0.05)


def test_old_data_keeps_its_value_and_gives_its_age():
    frames = diving_turn().frames
    shown = telemetry_of(frames[frames["t_s"] < 10], {}).at(17)
    assert shown["readings"]["depth_m"]["value"] == pytest.approx(
        true(diving_turn(), "depth_m", 10), abs=0.03
    )
    ages_s = [one["age_s"] for one in [shown, shown["pose"], *shown["readings"].values()]]
    assert ages_s == pytest.approx([7] * len(ages_s), abs=0.06)
    assert {one["health"] for one in shown["vertebrae"]} == {"silent"}
    assert not shown["is_driving"]


def test_nothing_is_made_up_before_the_first_frame():
    telemetry = TelemetryView(FrameHistory(), load_robot(SMALL))
    telemetry.track.extend(3)
    shown = telemetry.at(3)
    assert not any([shown["state"], shown["pose"], shown["alerts"], *shown["readings"].values()])
    assert telemetry.track.shown(3)["points"] == []


def test_a_jam_is_told_with_its_place_and_remedy():
    run = swim(6, fault=[{"t_s": 4, "kind": "motor_jam", "vertebra": 4, "motor": 2}])
    telemetry, seen = telemetry_of(run.frames), Observations()
    seen.add(run.frames)
    telemetry.timeline = Timeline(seen, telemetry.robot, 6)
    assert telemetry.at(3.9)["alerts"] == []
    (alert,) = telemetry.at(6)["alerts"]
    assert (alert["title"], alert["where"]) == ("Motor jam", "vertebra 4 motor 2")
    assert "Free the linkage" in alert["remedy"]
    assert [one["health"] for one in telemetry.at(6)["vertebrae"]] == ["good"] * 3 + ["fault"]


def test_a_node_that_reset_has_no_known_shape():
    run = swim(5, fault=[{"t_s": 2, "kind": "node_reset", "node": 2}])
    shown = telemetry_of(run.frames).at(5)
    assert not shown["pose"]["is_known"]
    assert [one["health"] == "good" for one in shown["vertebrae"]] == [True, True, False, False]


def test_a_plot_keeps_the_extremes_and_shows_a_gap():
    frames = diving_turn().frames
    frames = frames[(frames["t_s"] < 10) | (frames["t_s"] > 12)]
    plot = telemetry_of(frames, {}).plots.shown("HeadAcceleration.y", 30, 24)
    whole = decoded(frames, "HeadAcceleration")["y"]
    known = [value for value in plot["values"] if value is not None]
    assert len(known) < len(whole) / 2
    assert (min(known), max(known)) == pytest.approx((whole.min(), whole.max()))
    assert len(known) == len(plot["values"]) - 1
    assert plot["t_s"][plot["values"].index(None)] == pytest.approx(10, abs=0.15)


def test_a_setpoint_swings_on_as_its_motor_jams():
    """In a flat wave, the dorsal and the ventral crank are asked for the same angle."""
    run = swim(6, fault=[{"t_s": 4, "kind": "motor_jam", "vertebra": 4, "motor": 1}])
    jammed, sound = (telemetry_of(run.frames).plots.shown(f"v04.q{m}", 2, 4.16) for m in (1, 2))
    assert np.ptp(sound["values"]) > 10
    assert jammed["setpoints"][:-2] == pytest.approx(sound["values"][:-2], abs=0.5)
    assert abs(jammed["setpoints"][-1] - jammed["values"][-1]) > 1


@pytest.mark.parametrize(
    "fault, action",
    [
        ({"kind": "leak", "node": 2}, "arm_degraded"),
        ({"kind": "hull_pressure"}, "arm_degraded"),
        ({"kind": "low_battery"}, "arm_degraded"),
        ({"kind": "operator_lost", "for_s": 1}, "arm"),
        ({"kind": "node_reset", "node": 2}, "home"),
    ],
)
def test_the_next_action_is_one_that_the_robot_takes(fault, action):
    at = [{"t_s": t_s, "action": one} for t_s, one in [(3, "disarm"), (4, "clear"), (6, action)]]
    run = swim(7, *at, fault=[{"t_s": 1, **fault}])
    assert telemetry_of(run.frames).at(5.9)["next"] == action
    assert run.summary["refusals"] == [] and run.summary["final_state"] in ("armed", "homing")


def test_homing_counts_its_legs_from_one_however_the_link_batches_frames():
    frames = swim(4, {"t_s": 1, "action": "disarm"}, {"t_s": 3.2, "action": "home"}).frames.copy()
    frames["t_s"] = np.ceil(frames["t_s"] * 2) / 2
    assert telemetry_of(frames).at(4)["homing"] == {"leg": 1, "legs": 13}


def test_every_signal_in_the_catalogue_can_be_plotted():
    plots = telemetry_of(swim(1).frames).plots
    names = [signal["name"] for signal in plots.catalogue()]
    assert "Cranks04.q3" in names and "Cranks05.q3" not in names
    empty = {name.split(".")[0] for name in names if not plots.shown(name, 1, 1)["values"]}
    # A driving node sends no identity, and one that hears bus 2 no distress.
    unsent = {"Identity01", "Identity02", "NodeDistress01", "NodeDistress02"}
    # These are for a route or the speed hold, and for an overloaded battery.
    assert empty <= unsent | {"OperatorGuidance", "HeadCurrentCut"}


def test_a_live_history_forgets_all_but_the_latest():
    history = FrameHistory(keep_s=10)
    history.add(
        0, HEAD_BATTERY.ident, HEAD_BATTERY.encode({"sample": 0, "voltage": 40, "current": 1})
    )
    for t_s in range(100):
        history.add(t_s, HEAD_WATER.ident, bytes(HEAD_WATER.length))
        history.add(t_s, HEAD_BATTERY.ident, b"\1")  # too short
    assert 85 - 1 <= history.between(HEAD_WATER, 0, ["depth"], 0, 100)[0][0] <= 89
    assert history.latest(HEAD_BATTERY, 0, 100)["voltage"] == 40
