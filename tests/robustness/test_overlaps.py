"""Troubles that come together, or that come by themselves rather than by injection."""

import numpy as np
import pytest

from support.pool import CRUISE, Pool, decoded

RESCUE = [{"t_s": 7, "action": "clear"}, {"t_s": 7.5, "action": "arm_degraded"}]


def test_two_wrists_of_one_node_that_jam_together_go_off_as_soon_as_one_alone():
    def off_s(vertebrae, motors):
        jams = [{"kind": "motor_jam", "vertebra": v, "motor": 1} for v in vertebrae]
        pool = Pool([{"action": "arm"}, {"t_s": 1, "yaw_bend_deg": 5}], jams).run_to(1)
        return pool.last_drive_s(2, motors)

    assert off_s([5, 6], slice(14, 20)) < off_s([5], slice(14, 17)) + 0.009 < 1.7


@pytest.mark.parametrize("kind", ["encoder_reversed", "encoder_stuck"])
def test_a_fault_as_a_rescue_starts_stops_it(kind):
    fault = {"t_s": 7.4, "kind": kind, "vertebra": 5, "motor": 1}
    pool = Pool([CRUISE, {"t_s": 3, "action": "estop"}, *RESCUE], [fault]).run_to(8.5)
    assert pool.state == "fault"
    assert pool.run_to(12.5).last_drive_s(12.6) is None


@pytest.mark.parametrize("clear_s", [6.1, 6.13, 6.16])
def test_a_leak_that_crosses_a_clear_is_one_leak(clear_s):
    at = [{"action": "estop"}, {"t_s": clear_s, "action": "clear"}]
    pool = Pool(at, [{"t_s": 6, "kind": "leak", "node": 3}], {"vertebrae": 7}).run_to(7)
    assert pool.faults == ["leak"]


WEAK = {"battery": {"resistance_ohm": 1, "charge": 0.15}}
WHOLE_BODY = {"frequency_hz": 0.3, "amplitude_deg": 30, "taper": 1, "wavelength_vertebrae": 240}


def test_no_move_pulls_a_weak_pack_far_under_its_lowest_voltage():
    at = [CRUISE | WHOLE_BODY, {"t_s": 4, "action": "disarm"}]
    pool = Pool(at, robot=WEAK | {"vertebrae": 24}).run_to(8)
    volts = pool.series("battery_v")
    assert pool.faults == [] and np.median(volts[100:]) > 30 and np.quantile(volts, 0.05) > 28


def test_a_nearly_flat_pack_still_lets_an_ease_straighten():
    at = [CRUISE | {"amplitude_deg": 20, "yaw_bend_deg": 15}, {"t_s": 8, "action": "disarm"}]
    pool = Pool(at, robot={"battery": {"resistance_ohm": 0.5, "charge": 0.08}}).run_to(11.7)
    assert not pool.volts.any() and abs(pool.joints_deg).max() < 0.5


def test_a_wrong_zero_is_found_on_a_weak_pack_too():
    pose_deg = np.zeros((12, 3))
    pose_deg[8, 0] = 20
    at = [
        {"action": "zero"},
        CRUISE | {"t_s": 0.5, "frequency_hz": 1, "amplitude_deg": 25, "taper": 1},
    ]
    pool = Pool(at, robot=WEAK, pose_deg=pose_deg, start="unknown").run_to(12)
    assert pool.faults == ["zero_lost"] and len(decoded(pool.frames, "HeadCurrentCut")["cut"])


def test_without_bus_2_a_wave_that_a_weak_pack_cannot_drive_shrinks():
    pool = Pool([CRUISE | WHOLE_BODY], [{"t_s": 0.3, "kind": "bus_cut", "bus": 2}], WEAK).run_to(14)
    assert (pool.state, pool.faults) == ("armed", [])
    assert 0 < decoded(pool.frames[-600:], "Gait")["amplitude"].max() < 20
    assert np.median(pool.series("battery_v")[-500:]) > 32.5


def test_a_battery_that_has_run_flat_still_brings_the_robot_home():
    pool = Pool([CRUISE, *RESCUE], robot={"battery": {"charge": 0.05}}).run_to(20)
    assert (pool.state, pool.faults) == ("armed", ["battery_flat"])
    assert pool.world.swimmer.forward_speed_m_s > 0.5


def test_a_shape_that_is_too_hard_at_any_frequency_shrinks_before_a_motor_overheats():
    shape = {"amplitude_deg": 30, "taper": 1, "wavelength_vertebrae": 240}
    pool = Pool([CRUISE | shape]).run_to(32)
    assert (pool.state, pool.faults) == ("armed", [])
    assert 0 < decoded(pool.frames[-15_000:], "Gait")["amplitude"].min() <= 15
