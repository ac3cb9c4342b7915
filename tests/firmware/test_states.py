"""Arming, stopping and the two timeouts, judged by the voltages that the physics receives."""

import numpy as np
import pytest

from support.pool import CRUISE, Pool

WRISTS = slice(2, None)
sizes = pytest.mark.parametrize("robot", [{}, {"vertebrae_per_node": 1}], ids=["6", "12"])


def test_motors_stay_off_until_armed():
    pool = Pool(
        [{"frequency_hz": 0.5, "amplitude_deg": 14, "fin_pitch_deg": 9}, CRUISE | {"t_s": 1}]
    )
    assert (pool.last_drive_s(1), pool.state) == (None, "idle")
    assert pool.last_drive_s(1.2) > 1.1


def test_an_unhomed_robot_refuses_to_arm():
    pool = Pool(start="unknown")
    assert pool.last_drive_s(0.5) is None
    assert (pool.state, pool.refusals) == ("unhomed", ["not_homed"])


@sizes
@pytest.mark.parametrize("baud", [57600, 921600])
@pytest.mark.parametrize("t_s", [2, 2.003, 2.007])
def test_estop_cuts_every_motor_within_20_ms_and_latches(robot, baud, t_s):
    at = [CRUISE | {"fin_pitch_deg": 9}, {"t_s": t_s, "action": "estop"}, CRUISE | {"t_s": 2.3}]
    pool = Pool(at, robot=robot | {"boards": {"link_baud": baud}}).run_to(t_s)
    assert t_s < pool.last_drive_s(2.6) <= t_s + 0.02
    assert (pool.state, pool.refusals) == ("estop", ["wrong_state"])


@pytest.mark.parametrize("bus", [1, 2])
def test_either_bus_alone_carries_the_estop(bus):
    cut = {"t_s": 1.99, "kind": "bus_cut", "bus": bus}
    pool = Pool([CRUISE, {"t_s": 2, "action": "estop"}], [cut]).run_to(2)
    assert pool.last_drive_s(2.2) <= 2.02


def test_after_an_estop_motion_needs_clear_and_a_fresh_arm():
    at = [CRUISE, {"t_s": 1, "action": "estop"}, {"t_s": 1.2, "action": "clear"}]
    pool = Pool([*at, {"t_s": 2, "action": "arm"}]).run_to(1.02)
    assert (pool.last_drive_s(2), pool.state) == (None, "idle")
    assert pool.run_to(3).volts[WRISTS].max() > 0


def test_clear_and_arm_at_once_start_every_node():
    at = [CRUISE, {"t_s": 1, "action": "estop"}, {"t_s": 2, "action": "clear"}, CRUISE | {"t_s": 2}]
    pool = Pool(at).run_to(3)
    assert (pool.state, pool.faults) == ("armed", [])


@pytest.mark.parametrize("bend_deg, within_s", [(0, 2), (8, 2), (15.75, 4)])
def test_disarm_eases_to_straight_then_cuts(bend_deg, within_s):
    pool = Pool([CRUISE | {"yaw_bend_deg": bend_deg}, {"t_s": 6, "action": "disarm"}]).run_to(6)
    assert np.abs(pool.run_to(6 + 0.9 * within_s).joints_deg).max() < 1
    assert pool.last_drive_s(6 + within_s + 0.2) <= 6 + within_s
    assert (pool.state, pool.faults) == ("idle", [])


@sizes
@pytest.mark.parametrize("silent_s, trips", [(0.48, False), (0.52, True)])
def test_operator_timeout(robot, silent_s, trips):
    # Frames leave every 20 ms. The one at 3 s is the last before the silence.
    lost = {"t_s": 3.001, "for_s": silent_s - 0.002, "kind": "operator_lost"}
    pool = Pool(fault=[lost], robot=robot).run_to(3.4)
    assert (pool.last_drive_s(6) < 5.5) == trips
    assert (pool.state, pool.faults) == (("fault", ["operator_lost"]) if trips else ("armed", []))


def test_an_arm_given_while_the_link_is_down_never_arrives():
    pool = Pool([CRUISE | {"t_s": 1}], [{"t_s": 0.5, "for_s": 2, "kind": "operator_lost"}])
    assert (pool.last_drive_s(3), pool.refusals) == (None, ["no_answer"])


@sizes
@pytest.mark.parametrize("t_s", [3, 3.001, 3.005, 3.019])
@pytest.mark.parametrize("silent_s, trips", [(0.1, False), (0.111, True)])
def test_bus_1_timeout(robot, t_s, silent_s, trips):
    pool = Pool(fault=[{"t_s": t_s, "for_s": silent_s, "kind": "bus_cut", "bus": 1}], robot=robot)
    assert (pool.run_to(4.5).last_drive_s(5.5) < t_s + 2.1) == trips
    assert (pool.state, pool.faults) == (("fault", ["bus1_lost"]) if trips else ("armed", []))


def test_nodes_ease_by_themselves_when_both_buses_go():
    pool = Pool(fault=[{"t_s": 3, "kind": "bus_cut", "bus": bus} for bus in (1, 2)]).run_to(3)
    assert 4 < pool.last_drive_s(6, WRISTS) < 5.11


@pytest.mark.parametrize("t_s", [3.005, 3.015, 3.025])
def test_a_node_that_stopped_alone_never_rejoins(t_s):
    # The head hears nothing of it on either bus, and believes that its broadcasts arrive.
    deaf = {"t_s": t_s, "for_s": 0.11, "kind": "frame_loss", "bus": 1, "rate": 1}
    pool = Pool(fault=[deaf, {"t_s": 2.9, "kind": "bus_cut", "bus": 2}])
    pool.world.head.io.bus1.filter_count = 1  # the emergency stop's alone
    assert pool.run_to(3.85).state == "armed"  # until it has heard no node for a second
    assert pool.last_drive_s(7, WRISTS) < t_s + 2.1


def test_a_fifth_of_the_broadcasts_lost_changes_nothing():
    lossy = Pool(fault=[{"kind": "frame_loss", "bus": 1, "rate": 0.2}]).run_to(20)
    assert (lossy.state, lossy.faults) == ("armed", [])
    assert lossy.joints_deg == pytest.approx(Pool().run_to(20).joints_deg, abs=0.05)


@pytest.mark.parametrize("bus, reason", [(1, "bus1_down"), (2, "bus2_down")])
def test_arming_needs_both_buses(bus, reason):
    pool = Pool([CRUISE | {"t_s": 1}], [{"kind": "bus_cut", "bus": bus}])
    assert (pool.last_drive_s(1.5), pool.refusals) == (None, [reason])
