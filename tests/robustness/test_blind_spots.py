"""No protection goes blind in silence. The physics judges each case."""

import numpy as np
import pytest

from support.homing import zero_errors_deg
from support.pool import CRUISE, Pool

SHALLOW = {"limits": {"depth_m": 4}}
SIX = {"vertebrae": 6}
BUS2_CUT = {"t_s": 1, "kind": "bus_cut", "bus": 2}
DEPTH_STUCK = {"t_s": 5, "kind": "sensor_stuck", "sensor": "depth"}
GENTLE = {"frequency_hz": 0.2, "amplitude_deg": 8}


def rescue(t_s, after_s=1, **sticks):
    arm = {"t_s": t_s + after_s, "action": "arm_degraded", **sticks}
    return [{"t_s": t_s, "action": "clear"}, arm]


def depths_m(pool):
    return pool.series("position_m")[:, 2]


@pytest.mark.parametrize(
    "sticks, robot",
    [
        ({"fin_pitch_deg": -15}, {}),
        ({"fin_pitch_deg": -30, "pitch_bend_deg": -1, "frequency_hz": 0.8}, {}),
        ({"fin_pitch_deg": -15}, {"sensors": {"speed_m_per_pulse": 0}}),
    ],
    ids=["gentle", "steep", "no_paddle_wheel"],
)
def test_with_a_stuck_sensor_it_stays_within_a_metre_of_its_limit(sticks, robot):
    pool = Pool([CRUISE | sticks], [DEPTH_STUCK | {"t_s": 2}], SHALLOW | robot).run_to(35)
    assert (pool.state, pool.faults) == ("fault", ["depth_unknown"])
    assert 3 < depths_m(pool).max() < 5


def test_a_depth_sensor_that_recovers_is_trusted_again():
    pool = Pool([CRUISE | {"depth_m": 3}], [DEPTH_STUCK | {"for_s": 3}], SHALLOW).run_to(30)
    assert (pool.state, pool.warnings) == ("armed", ["depth_stuck"])
    assert depths_m(pool)[-1] == pytest.approx(3, abs=0.1)


def test_a_hold_stays_inside_the_limit():
    at = [CRUISE | {"depth_m": 10}, *rescue(25)]
    pool = Pool(at, robot=SHALLOW).run_to(35)
    assert (pool.faults, pool.warnings) == ([], ["depth_limited"])
    assert 3.5 < depths_m(pool).max() < 4


@pytest.mark.parametrize("fins_deg, state", [(-15, "fault"), (15, "armed")])
def test_a_rescue_from_too_deep_may_climb_but_not_dive(fins_deg, state):
    at = [CRUISE | {"fin_pitch_deg": -15}, *rescue(22, fin_pitch_deg=fins_deg)]
    pool = Pool(at, robot={"limits": {"depth_m": 3}}).run_to(36)
    assert (pool.state, set(pool.faults)) == (state, {"too_deep"})
    assert depths_m(pool).max() < depths_m(pool)[2300] + 1


def test_a_rescue_stops_for_a_second_leak():
    leaks = [{"t_s": 1, "kind": "leak", "node": 2}, {"t_s": 4, "kind": "leak"}]
    pool = Pool([CRUISE, *rescue(2)], leaks, SIX)
    assert (pool.run_to(3.9).state, pool.run_to(4.2).state) == ("armed", "fault")


@pytest.mark.parametrize("after_s", [0, 0.03, 0.2])
@pytest.mark.parametrize("robot", [SIX, {"vertebrae": 9, "vertebrae_per_node": 1}], ids=str)
def test_a_rescue_on_the_heels_of_a_leak_swims(after_s, robot):
    pool = Pool(fault=[{"t_s": 2, "kind": "leak", "node": 2}], robot=robot).run_to(2)
    while pool.state == "armed":
        pool.run_to(pool.world.now_ms / 1000 + 0.001)
    pool.run_to(pool.world.now_ms / 1000 + after_s)
    for action in ("clear", "arm_degraded"):
        pool.simulation.pilot.act(action, pool.world.now_ms / 1000)
    assert (pool.run_to(5).state, pool.refusals) == ("armed", [])
    assert [(f["name"], f["source"]) for f in pool.timeline.faults] == [("leak", "node 2")]
    assert pool.engaged().all()


@pytest.mark.parametrize(
    "fault, name",
    [
        ({"kind": "leak", "node": 6}, "leak"),
        ({"kind": "motor_jam", "vertebra": 11, "motor": 1}, "motor_jam"),
        ({"kind": "node_hang", "node": 6}, "watchdog"),
    ],
)
def test_without_bus_2_a_nodes_fault_still_stops_the_whole_robot(fault, name):
    pool = Pool(fault=[BUS2_CUT, fault | {"t_s": 3}]).run_to(6.2)
    head = pool.world.head.safety
    assert (pool.state, pool.faults[0], head.fault_node) == ("fault", name, 6)
    assert not pool.volts.any()


def test_without_bus_2_no_wrist_overheats_and_the_swim_ends():
    hard = {"frequency_hz": 1.2, "amplitude_deg": 25, "taper": 1}
    pool = Pool([CRUISE | hard], [BUS2_CUT]).run_to(66)
    assert (pool.faults, pool.warnings[:2]) == (["bus2_lost"], ["bus2_down", "slowed"])
    assert pool.timeline.faults[0]["t_s"] == pytest.approx(61.2, abs=0.1)
    assert not pool.volts.any()


def test_the_reports_on_bus_1_leave_the_broadcast_on_time():
    pool = Pool(fault=[BUS2_CUT], robot={"vertebrae": 20, "vertebrae_per_node": 1}).run_to(4)
    bus1 = pool.frames[pool.frames["bus"] == 1]
    assert set(bus1["id"][bus1["t_s"] < 1]) == {0x010} and len(set(bus1["id"])) == 21
    assert np.ptp(np.diff(bus1["t_s"][bus1["id"] == 0x010])) < 60e-6


@pytest.mark.parametrize(
    "kind, for_s, times_s, gait",
    [
        ("stuck", 0.02, np.arange(5, 60, 2), {}),
        ("stuck", 0.005, np.arange(5, 60, 2), {}),
        ("stuck", 0.01, np.arange(5.9, 60, 2), {}),
        ("reversed", 0.003, np.add.outer(range(5, 60, 2), np.arange(4) / 10), {}),
        ("stuck", 0.02, np.add.outer(range(5, 60, 5), np.arange(9) / 10), GENTLE),
    ],
)
def test_lost_counts_warn_and_then_stop_before_3_degrees(kind, for_s, times_s, gait):
    dropout = {"for_s": for_s, "kind": f"encoder_{kind}", "vertebra": 6, "motor": 1}
    pool = Pool([CRUISE | gait], [dropout | {"t_s": t_s} for t_s in times_s.flat])
    errors_deg = []
    while not pool.faults and pool.world.now_ms < 60_000:
        errors_deg.append(zero_errors_deg(pool).max())
        pool.run_to(pool.world.now_ms / 1000 + 0.1)
    assert (pool.faults, pool.warnings) == (["counts_lost"], ["counts_slipping"])
    assert 1 < max(errors_deg) < 3


def test_zero_is_refused_on_a_robot_that_is_known_to_be_bent():
    stop = [{"t_s": 6, "action": "estop"}, {"t_s": 6.5, "action": "clear"}]
    pool = Pool([CRUISE | {"yaw_bend_deg": 10}, *stop, {"t_s": 7, "action": "zero"}]).run_to(8)
    assert pool.refusals == ["not_straight"] and zero_errors_deg(pool).max() < 0.1


@pytest.mark.parametrize("vertebra, bent_deg", [(5, 25), (4, -28), (6, 24)])
def test_a_zero_that_was_taken_bent_is_caught_at_the_stop(vertebra, bent_deg):
    pose_deg = np.zeros((6, 3))
    pose_deg[vertebra - 1, 0] = bent_deg
    at = [{"action": "zero"}, CRUISE | {"t_s": 1}]
    pool = Pool(at, robot=SIX, pose_deg=pose_deg, start="unknown").run_to(20)
    assert [(f["name"], f["vertebra"]) for f in pool.timeline.faults] == [("zero_lost", vertebra)]


@pytest.mark.parametrize("by_deg, for_s", [(120, 100), (-35, 100), (180, 4)])
def test_it_does_not_follow_a_jump_of_its_compass(by_deg, for_s):
    jump = {"t_s": 8, "for_s": for_s, "kind": "compass_jump", "by_deg": by_deg}
    pool = Pool([CRUISE | {"heading_deg": 0}], [jump]).run_to(20)
    north_m, east_m, _ = np.diff(pool.series("position_m")[[-401, -1]], axis=0)[0]
    assert abs(np.degrees(np.arctan2(east_m, north_m))) < 4
    assert pool.warnings == ["heading_jumped"]
    assert pool.world.head.more_warnings.heading_jumped == (for_s > 20)


@pytest.mark.parametrize(
    "at, fault",
    [
        ([], [{"t_s": 7.9, "for_s": 0.3, "kind": "sensor_stuck", "sensor": "heading"}]),
        ([], [{"t_s": 7, "for_s": 2, "kind": "sensor_stuck", "sensor": "heading"}]),
        ([{"t_s": 9, "action": "disarm"}, {"t_s": 10, "action": "arm"}], []),
        ([{"t_s": 7, "action": "disarm"}, {"t_s": 10, "action": "arm"}], []),
    ],
)
def test_neither_a_freeze_nor_a_stop_hides_a_jump_of_the_compass(at, fault):
    jump = {"t_s": 8, "kind": "compass_jump", "by_deg": 120}
    pool = Pool([CRUISE | {"heading_deg": 0}, *at], [jump, *fault], SIX).run_to(25)
    north_m, east_m, _ = np.diff(pool.series("position_m")[[-401, -1]], axis=0)[0]
    assert abs(np.degrees(np.arctan2(east_m, north_m))) < 8 and "heading_jumped" in pool.warnings


def test_a_hold_that_cannot_hold_says_so():
    light = {"ballast": [{"vertebra": v, "mass_kg": -0.06} for v in range(13)]}
    pool = Pool([CRUISE | {"depth_m": 3}], robot=light).run_to(25)
    assert depths_m(pool)[-1] < 2 and pool.warnings == ["depth_not_held"]
    stiff = {"holds": {"most_bend_deg": 0}}
    pool = Pool([CRUISE | {"heading_deg": 90}], robot=stiff).run_to(20)
    assert pool.warnings == ["heading_not_held"]


def test_a_small_light_robot_holds_its_depth_or_says_that_it_cannot():
    small = {
        "vertebrae": 6,
        "vertebra": {"length_m": 0.1, "width_m": 0.07, "height_m": 0.09, "mass_kg": 0.5},
        "head": {"length_m": 0.18, "mass_kg": 0.75, "added_mass_kg": 0.1},
        "tail": {"length_m": 0.18, "mass_kg": 0.08, "thickness_m": 0.005, "stiffness_nm2": 0.1},
        "fins": {"area_m2": 0.003, "ahead_m": 0.08, "outboard_m": 0.06},
        "ballast": [{"vertebra": 3, "mass_kg": -0.04}],
    }
    small["vertebra"]["keel_m"] = 0.008
    gait = {"frequency_hz": 0.8, "amplitude_deg": 16, "wavelength_vertebrae": 6, "depth_m": 1}
    pool = Pool([CRUISE | gait], robot=small).run_to(70)
    assert abs(depths_m(pool)[-1] - 1) < 0.25 or pool.warnings == ["depth_not_held"]
