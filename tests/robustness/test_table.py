"""Each row of the safety table, from its example, judged by the voltages in the physics."""

import tomllib

import numpy as np
import pytest

from eelfw.core.can import codes
from support.paths import EXAMPLES
from support.pool import CRUISE, Pool, decoded

FAULT_S = 5
WRISTS = slice(2, None)
pytestmark = pytest.mark.parametrize("per_node", [2, 1], ids=["6_nodes", "12_nodes"])


def example(name, per_node, robot=None, **changes):
    """The example's pool, just as its trouble begins. `changes` go into its first fault."""
    scenario = tomllib.loads((EXAMPLES / "safety" / f"{name}.toml").read_text())
    faults = scenario.get("fault", [])
    faults[:1] = [fault | changes for fault in faults[:1]]
    robot = {"vertebrae_per_node": per_node} | (robot or {})
    return Pool(scenario["at"], faults, robot).run_to(FAULT_S)


def motors_of(*vertebrae):
    return [3 * v - 1 + m for v in vertebrae for m in range(3)]


def assert_eases(pool, from_s, motors=WRISTS, until_s=8.9):
    """Driven to straight, off within 2 s, and off from then on."""
    pool.run_to(from_s + 1.6)
    assert pool.volts[motors].max() > 0
    assert np.abs(np.degrees(pool.world.swimmer.angle_rad[motors])).max() < 1
    assert pool.last_drive_s(until_s) <= from_s + 2


def test_estop_with_the_link_full_both_ways(per_node):
    pool = example("estop", per_node, {"boards": {"link_baud": 230400}})
    pool.type_on_link(b"t1238" + b"00" * 8 + b"\r")
    assert decoded(pool.frames, "HeadBuses")["link_dropped"].any()
    assert FAULT_S < pool.last_drive_s(6) <= FAULT_S + 0.02


@pytest.mark.parametrize("bus", [1, 2])
def test_estop_from_an_adapter_even_through_a_flood(per_node, bus):
    pool = Pool(
        fault=[{"t_s": 4, "kind": "babble", "bus": 2}], robot={"vertebrae_per_node": per_node}
    )
    pool.run_to(FAULT_S)
    (pool.world.bus1, pool.world.bus2)[bus - 1].inject(0, b"\x01\x02", FAULT_S * 1e9)
    assert pool.last_drive_s(6) <= FAULT_S + 0.02
    assert pool.state == "estop"


def test_disarm(per_node):
    assert_eases(example("disarm", per_node), FAULT_S)


def test_operator_lost(per_node):
    assert_eases(example("operator_lost", per_node), FAULT_S + 0.5)


def test_a_bus_1_glitch_changes_nothing(per_node):
    glitched, sound = example("bus1_glitch", per_node), Pool(robot={"vertebrae_per_node": per_node})
    assert glitched.run_to(12).joints_deg == pytest.approx(sound.run_to(12).joints_deg, abs=0.05)
    assert glitched.volts.max() > 5


@pytest.mark.parametrize("name", ["bus1_cut", "bus1_babble", "head_reset"])
def test_without_bus_1_the_nodes_ease_on_their_own(per_node, name):
    pool = example(name, per_node)
    assert_eases(pool, FAULT_S + 0.1)
    assert pool.state == "fault"


def test_after_a_head_reset_clear_and_arm_are_enough(per_node):
    pool = example("head_reset", per_node).run_to(8)
    assert pool.act("clear").state == "idle"
    pool.steer(fin_pitch_deg=10)
    assert pool.act("arm").run_to(14).state == "armed"
    assert np.degrees(pool.world.swimmer.angle_rad[:2]) == pytest.approx(10, abs=0.3)


@pytest.mark.parametrize("for_s", [0.001, 0.5])
def test_bus_off_stops_the_robot_and_the_controller_restarts(per_node, for_s):
    pool = example("bus1_off", per_node, for_s=for_s)
    assert_eases(pool, FAULT_S + 0.1)
    assert pool.faults == ["bus1_off"]
    status = decoded(pool.frames, "NodeStatus03")
    assert (status["bus1_state"].max(), status["bus1_state"][-1]) == (
        codes.BUS_OFF,
        codes.BUS_ACTIVE,
    )
    assert pool.act("clear").act("arm").run_to(10).state == "armed"


def test_a_node_that_is_bus_off_on_bus_2_is_a_silent_node(per_node):
    pool = example("bus1_off", per_node, bus=2, for_s=1)
    assert pool.last_drive_s(9) < FAULT_S + 2.4
    assert pool.faults == ["node_silent"]


@pytest.mark.parametrize("name", ["bus2_cut", "bus2_babble"])
def test_without_bus_2_the_gait_is_untouched(per_node, name):
    pool, sound = example(name, per_node), Pool(robot={"vertebrae_per_node": per_node})
    assert pool.run_to(10).joints_deg == pytest.approx(sound.run_to(10).joints_deg, abs=0.05)
    assert pool.last_drive_s(14) <= 12
    assert (pool.faults, pool.warnings, pool.refusals) == ([], ["bus2_down"], ["bus2_down"])


@pytest.mark.parametrize("rate", [0.5, 0.9])
def test_a_lossy_bus_2_blames_no_node(per_node, rate):
    pool = example("bus2_cut", per_node, kind="frame_loss", rate=rate).run_to(10)
    assert (pool.state, pool.faults) == ("armed", [])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["motor_jam", "encoder_stuck", "encoder_reversed"])
@pytest.mark.parametrize(
    "vertebra, motor, t_s", [(1, 1, 5.3), (6, 2, 5.5), (7, 3, 5), (12, 1, 5.9)]
)
def test_a_bad_motor_cuts_its_wrist_within_250_ms(per_node, name, vertebra, motor, t_s):
    pool = example(name, per_node, vertebra=vertebra, motor=motor, t_s=t_s).run_to(t_s)
    pool.steer(twist_deg=2)  # or a roll motor would never be asked to move
    wrist, caught_deg = motors_of(vertebra), pool.setpoints_deg()[vertebra - 1, motor - 1]
    seen = pool.watch(
        t_s + 1, lambda: (pool.setpoints_deg()[vertebra - 1, motor - 1], *pool.volts[wrist])
    )
    off_ms = np.flatnonzero(seen[:, 1:].any(axis=1))[-1] + 1
    asked_ms = np.flatnonzero(np.abs(seen[:, 0] - caught_deg) >= 1)
    assert off_ms < 900 and (not len(asked_ms) or off_ms - asked_ms[0] <= 250)
    (fault,) = pool.timeline.faults
    assert (fault["vertebra"], fault["motor"]) == (vertebra, motor)
    assert fault["name"] == name.replace("stuck", "dead")
    assert t_s + 1.5 < pool.last_drive_s(8.9) < t_s + off_ms / 1000 + 2.1


def test_a_jam_too_short_to_matter_does_not_trip(per_node):
    pool = example("motor_jam", per_node, for_s=0.18).run_to(7)
    assert (pool.state, pool.faults) == ("armed", [])


def test_a_wrist_that_was_freed_swims_again_after_a_full_arm(per_node):
    pool = example("motor_jam", per_node, for_s=1).run_to(8)
    assert pool.act("clear").state == "idle"
    assert pool.act("arm").run_to(10).engaged().all()
    assert pool.state == "armed"


@pytest.mark.parametrize("name, within_s", [("node_hang", 0.05), ("node_reset", 0.001)])
def test_a_dead_node_is_off_within_50_ms_and_comes_back_unhomed(per_node, name, within_s):
    pool = example(name, per_node)
    own = motors_of(*pool.robot.vertebrae_of(3))
    assert (pool.last_drive_s(FAULT_S + 0.3, own) or FAULT_S) <= FAULT_S + within_s
    assert FAULT_S + 1.9 < pool.last_drive_s(8.9) < FAULT_S + 2.4
    assert pool.run_to(9.5).state == "unhomed"
    assert (pool.act("arm").refusals, pool.last_drive_s(10.5)) == (["not_homed"], None)


@pytest.mark.parametrize("hung_s, resets", [(0.044, False), (0.047, True)])
def test_the_watchdog_waits_46_ms(per_node, hung_s, resets):
    pool = Pool(robot={"vertebrae_per_node": per_node}).run_to(2)
    board = pool.world.boards[2]
    board.is_hung = True
    pool.run_to(2 + hung_s)
    board.is_hung = False
    assert board.is_down == resets


@pytest.mark.parametrize(
    "name, cause, notice_s",
    [
        ("leak", "leak", 0.2),
        ("low_battery", "battery_flat", 0.6),
        ("hull_pressure", "hull_pressure", 1.1),
    ],
)
def test_the_robot_eases_with_the_cause_named(per_node, name, cause, notice_s):
    pool = example(name, per_node).run_to(FAULT_S + notice_s)
    assert (pool.state, pool.faults) == ("fault", [cause])
    assert_eases(pool, pool.timeline.faults[0]["t_s"])
    assert pool.act("clear").state == "idle"
    assert (pool.act("arm").refusals, pool.last_drive_s(10)) == (["fault_present"], None)
    assert pool.act("arm_degraded").run_to(13).volts[WRISTS].max() > 1
    assert pool.state == "armed"


def test_the_battery_warns_first(per_node):
    timeline = example("low_battery", per_node).run_to(7).timeline
    assert timeline.warnings[0]["t_s"] < timeline.faults[0]["t_s"] - 0.2


def test_a_failed_regulator_makes_the_robot_sink_ever_faster(per_node):
    pool = Pool([], [{"kind": "hull_pressure"}], {"vertebrae_per_node": per_node})
    depths_m = [pool.run_to(t_s).world.swimmer.position_m[2] for t_s in (0, 15, 30, 45)]
    assert (np.diff(depths_m, 2) > 0.05).all() and depths_m[-1] > 3


@pytest.mark.parametrize("limit_m, trips", [(2.9, True), (19, False)])
def test_the_depth_limit(per_node, limit_m, trips):
    robot = {"vertebrae_per_node": per_node, "limits": {"depth_m": limit_m}}
    pool = Pool([CRUISE | {"fin_pitch_deg": -10}], robot=robot).run_to(25)
    assert (pool.faults, pool.volts.any()) == ((["too_deep"], False) if trips else ([], True))


@pytest.mark.parametrize("sensor, other", [("depth", "heading"), ("heading", "depth")])
def test_a_stuck_sensor_drops_its_hold_until_it_recovers(per_node, sensor, other):
    pool = example("sensor_stuck", per_node, sensor=sensor, for_s=2).run_to(9)
    warnings = decoded(pool.frames, "HeadWarnings")
    assert warnings[f"{sensor}_stuck"].sum() == pytest.approx(1.5 / 0.04, abs=2)
    assert (warnings[f"holds_{sensor}"] != warnings[f"{sensor}_stuck"])[5:].all()
    assert warnings[f"holds_{other}"][5:].all()
    assert (pool.state, pool.warnings, pool.volts.max() > 5) == ("armed", [f"{sensor}_stuck"], True)
    bend, gait = "yaw_bend" if sensor == "heading" else "pitch_bend", decoded(pool.frames, "Gait")
    assert gait[bend][gait["t_s"] < warnings["t_s"][warnings[f"{sensor}_stuck"] > 0][-1]][-1] == 0


def test_a_hard_gait_is_slowed_and_an_easy_one_is_given_back(per_node):
    pool = example("hard_gait", per_node).run_to(20)
    assert (pool.state, pool.faults, set(pool.warnings)) == ("armed", [], {"slowed"})
    assert decoded(pool.frames, "Gait")["frequency"][-1] < 0.8
    pool.steer(frequency_hz=0.3)
    assert decoded(pool.run_to(22).frames, "HeadWarnings")["slowed"][-1] == 0


@pytest.mark.parametrize("bend_deg, fault, after_s", [(3, "overheated", 12), (8, "zero_lost", 3)])
def test_a_motor_that_presses_on_an_obstruction_is_stopped(per_node, bend_deg, fault, after_s):
    pool = Pool(
        [{"action": "arm", "yaw_bend_deg": bend_deg}], robot={"vertebrae_per_node": per_node}
    )
    pool.world.swimmer.springs[3 * 4].high_stop_rad = np.radians(2)
    assert pool.run_to(after_s).state == "armed"  # 0.4 A on a motor rated for 0.25 A takes 16 s
    assert pool.run_to(after_s + 18).faults == [fault] and not pool.volts.any()


def test_the_rescue_leaves_out_only_the_bad_wrist(per_node):
    pool = example("rescue", per_node).run_to(14)
    driven = pool.watch(15, lambda: pool.volts[WRISTS].reshape(-1, 3).max(axis=1)).any(axis=0)
    assert list(np.flatnonzero(~driven) + 1) == [9]
    assert pool.state == "armed"


def test_counts_that_were_lost_while_off_keep_the_wrist_off(per_node):
    at = [CRUISE | {"t_s": 1}]
    pool = Pool(at, robot={"vertebrae_per_node": per_node})
    for t_s in range(10):  # 40 degrees on q1 alone: no pose has that.
        pool.run_to(t_s / 100).world.boards[1].drivers._counts[0] += 4 * 2276
    assert pool.run_to(0.9).last_drive_s(2, motors_of(1)) is None
    assert (pool.state, pool.faults) == ("fault", ["zero_lost"])
