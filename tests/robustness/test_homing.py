"""A few of each kind; benchmarks/trials.py runs hundreds."""

import numpy as np
import pytest

from eelbot.model.robot.linkage import anchor, closure
from support.homing import home, is_homed, obstruct, zero_errors_deg
from support.pool import CRUISE, Pool


@pytest.mark.parametrize(
    "seed, robot", [(0, {}), (1, {"vertebrae_per_node": 1}), (2, {"vertebrae": 7})]
)
def test_from_a_random_pose_it_ends_straight_without_curling(seed, robot):
    pool, curl_deg = home(seed, robot)
    assert (pool.state, pool.faults) == ("idle", [])
    assert pool.world.now_ms <= 90_000
    assert np.abs(pool.joints_deg).max() < 0.5
    assert np.abs(np.degrees(pool.world.swimmer.angle_rad[:2])).max() < 0.5
    assert curl_deg < 180
    assert np.abs(pool.series("position_m") - (0, 0, 2)).max() < 1.5
    end_s = pool.world.now_ms / 1000 + 0.05
    assert pool.run_to(end_s).last_drive_s(end_s + 0.5) is None


def test_it_keeps_to_its_current_and_leaves_the_singular_corners_alone():
    pool = Pool(
        [{"action": "home"}], robot={"vertebrae": 2}, pose_deg=[[-29, 0, 3]] * 2, start="unknown"
    )
    swimmer = pool.run_to(0.5).world.swimmer
    seen = []
    while pool.state == "homing":
        pool.run_to(pool.world.now_ms / 1000 + 0.02)
        amps = max(abs(swimmer.current_a(m, swimmer.volts[m])) for m in range(2, 8))
        least = min(closure(2**0.5, s, anchor(s, *swimmer.joints_rad.T))[2].min() for s in (-1, 1))
        seen.append((amps, least))
    amps, least = np.array(seen).T
    assert pool.state == "idle" and 0.17 < np.quantile(amps, 0.99) < 0.2
    assert least.min() > 0.7  # 0.32 in the corners


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_an_obstruction_never_gives_a_wrong_zero(seed):
    pool, _ = home(seed, {"vertebrae": 3}, prepare=obstruct(np.random.default_rng(seed)))
    assert (zero_errors_deg(pool) < 0.5).all()
    assert pool.faults == ([] if is_homed(pool).all() else ["homing_failed"])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda pool: setattr(pool.world.swimmer.springs[0], "high_stop_rad", np.radians(28)),
        lambda pool: setattr(pool.world.swimmer.springs[0], "stiffness_nm_per_rad", 40.0),
        lambda pool: pool.world.boards[1].drivers._counts_per_rad.__imul__(1.1),
    ],
    ids=["obstruction", "stiff_skin", "wrong_gear_ratio"],
)
def test_a_wrong_span_is_a_failure_and_the_robot_then_refuses_to_arm(spoil):
    pool, _ = home(0, {"vertebrae": 2}, pose_deg=np.zeros((2, 3)), prepare=spoil)
    assert (pool.faults, pool.timeline.faults[0]["vertebra"]) == (["homing_failed"], 1)
    pool.run_to(pool.world.now_ms / 1000 + 0.3)  # A clear waits that long after a fault.
    assert pool.act("clear").state == "unhomed"
    assert pool.act("arm").refusals == ["not_homed"]


def test_the_zero_offset_moves_the_zero():
    robot = {"vertebrae": 2, "motor": [{"vertebra": 1, "motor": 3, "zero_offset_deg": 0.8}]}
    assert home(0, robot)[0].joints_deg[:, 2] == pytest.approx([0.8, 0], abs=0.1)


def test_one_vertebra_homes_while_the_others_stay_off():
    faults = [{"t_s": 2, "for_s": 1, "kind": "encoder_stuck", "vertebra": 3, "motor": 1}]
    at = [CRUISE, {"t_s": 5, "action": "clear"}, {"t_s": 6, "action": "home", "vertebra": 3}]
    pool = Pool(at, faults, {"vertebrae": 6}).run_to(7)
    assert list(np.flatnonzero(pool.watch(8, lambda: pool.volts).any(axis=0))) == [8, 9, 10]
    assert pool.run_to(50).state == "idle"
    assert zero_errors_deg(pool) == pytest.approx([0] * 6, abs=0.2)


@pytest.mark.parametrize("vertebra, homed", [(0, [1, 1, 1, 1]), (3, [0, 0, 1, 0])])
def test_zeroing_on_a_jig_drives_nothing(vertebra, homed):
    pool = Pool([], robot={"vertebrae": 4}, pose_deg=np.zeros((4, 3)), start="unknown")
    pool.simulation.pilot.act("zero", 0, vertebra)
    assert pool.last_drive_s(0.5) is None
    assert (list(is_homed(pool)), pool.state) == (homed, "unhomed" if vertebra else "idle")


@pytest.mark.parametrize(
    "at, fault, state",
    [
        ([{"t_s": 3, "action": "disarm"}], [], "unhomed"),
        ([{"t_s": 3, "action": "estop"}], [], "estop"),
        ([], [{"t_s": 2.5, "kind": "operator_lost"}], "fault"),
        ([], [{"t_s": 2.8, "kind": "bus_cut", "bus": 2}], "fault"),
        ([], [{"t_s": 2.9, "kind": "bus_cut", "bus": 1}], "fault"),
    ],
)
def test_any_stop_ends_homing_at_once(at, fault, state):
    pool = Pool([{"action": "home"}, *at], fault, start="unknown").run_to(2.8)
    assert 2.8 < pool.last_drive_s(4) < 3.06
    assert pool.state == state and not is_homed(pool).any()
