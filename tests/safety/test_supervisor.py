"""From silences, sensors and the nodes' reports to the robot's first cause."""

import pytest

from eelfw.core.can import codes
from safety.bench import Bench, distress, status

NO_FAULT = ("none", 0, 0)
motions = pytest.mark.parametrize("action", ["arm", "arm_degraded", "home"])


def started(action, bench=None, excused=()):
    """Long enough after the action for every node to have followed it."""
    bench = bench or Bench()
    assert bench.act(action) == ("done", 0)
    for node in excused:
        bench.roster.members[node - 1].is_left_out = True
    bench.send_gait(360)
    return bench


@motions
def test_the_operator_is_lost_after_500_ms(action):
    bench = started(action)
    for _ in range(5):
        bench.hear(status(1, drive="homing" if action == "home" else "running"))
        bench.wait(99)
    bench.wait(4)
    assert bench.cause == NO_FAULT
    bench.wait(1)
    assert (bench.state, bench.cause) == ("fault", ("operator_lost", 0, 0))


def test_a_swim_to_the_surface_is_ended_by_the_sensors():
    bench = started("arm", Bench(surfacing_faults=1 << codes.FAULT_LEAK))
    bench.hear(status(3, drive="running", wet=1))
    assert bench.state == "surfacing"
    bench.sense(10)  # It is at the surface already.
    assert (bench.state, bench.cause) == ("fault", ("leak", 3, 0))


def test_an_idle_robot_needs_neither_operator_nor_buses():
    bench = Bench()
    bench.cut_bus1()
    bench.io.bus1.state = codes.BUS_OFF
    bench.wait(600)
    bench.sense(50)
    assert (bench.state, bench.cause) == ("idle", NO_FAULT)


@motions
def test_a_broadcast_that_cannot_leave_stops_the_robot(action):
    bench = started(action)
    bench.cut_bus1()
    bench.wait(1)
    assert bench.cause == ("bus1_lost", 0, 0)


@motions
def test_a_silent_bus_2_stops_homing_but_not_a_swim(action):
    bench = started(action)
    bench.wait(199)
    assert bench.cause == NO_FAULT
    bench.wait(1)
    assert bench.cause == (("bus2_lost", 0, 0) if action == "home" else NO_FAULT)


@pytest.mark.parametrize("bus, cause", [("bus1", ("bus1_off", 0, 0)), ("bus2", NO_FAULT)])
def test_a_controller_that_goes_bus_off_restarts_and_only_bus_1_is_a_fault(bus, cause):
    bench = started("arm")
    port = getattr(bench.io, bus)
    port.state = codes.BUS_OFF
    bench.sense(10)
    bench.wait(99)
    assert (bench.cause, port.restart) == (cause, False)
    bench.wait(1)
    assert (bench.cause, port.restart) == (cause, True)


def test_a_node_that_falls_silent_is_named():
    bench = started("arm", excused=[2, 3, 5])
    bench.lose_node(4, drive="running")
    assert bench.cause == ("node_silent", 4, 0)


def test_an_excused_node_may_fall_silent_but_only_during_that_swim():
    bench = started("arm_degraded", excused=[4])
    bench.lose_node(4, drive="running")
    assert bench.cause == NO_FAULT
    bench.act("disarm")
    bench.hear(status(4))
    bench.lose_node(4)
    assert bench.cause == ("node_silent", 4, 0)


def spoil(bench, fault, is_so=True):
    if fault == "leak":
        bench.io.is_wet = is_so
    elif fault == "battery_flat":
        bench.supply_mv = 30_000 if is_so else 37_000
    elif fault == "hull_pressure":
        bench.sensors.hull_pa = 0 if is_so else 7000
    else:
        bench.sensors.depth_mm = 90_000 if is_so else 0
    bench.sense(3000)


@pytest.mark.parametrize("fault", ["leak", "battery_flat", "hull_pressure", "too_deep"])
def test_a_condition_stops_the_swim_and_a_rescue_then_overrides_it_alone(fault):
    bench = started("arm")
    spoil(bench, fault)
    assert (bench.state, bench.cause) == ("fault", (fault, 0, 0))
    bench.clear()
    bench.sense(100)
    assert bench.state == "idle"
    started("arm_degraded", bench)
    spoil(bench, fault)
    assert bench.state == "armed"
    other = "too_deep" if fault == "leak" else "leak"
    spoil(bench, other)
    assert bench.cause == (other, 0, 0)


def test_of_two_conditions_that_appear_together_the_more_urgent_is_the_cause():
    bench = started("arm")
    bench.sensors.hull_pa, bench.sensors.depth_mm = 0, 90_000
    bench.sense(100)
    assert bench.conditions.depth.too_deep.is_present and bench.cause == ("hull_pressure", 0, 0)


def test_warnings_stop_nothing():
    bench = started("arm")
    bench.supply_mv = 34_000
    bench.sense(600)
    assert bench.conditions.battery.low.is_present and bench.state == "armed"


@pytest.mark.parametrize("fault", ["battery_flat", "hull_pressure", "too_deep"])
def test_a_rescue_stops_if_what_it_overrides_gets_worse(fault):
    bench = Bench()
    spoil(bench, fault)
    bench.clear()
    started("arm_degraded", bench)
    bench.supply_mv -= 2000 * (fault == "battery_flat")
    bench.sensors.hull_pa -= 4000 * (fault == "hull_pressure")
    bench.sensors.depth_mm += 600 * (fault == "too_deep")
    bench.sense(3000)
    assert bench.cause == (fault, 0, 0)


@pytest.mark.parametrize("frame", [status, distress])
def test_each_wet_node_is_one_leak_whichever_bus_tells_of_it(frame):
    bench = Bench()
    bench.hear(frame(5, wet=1))
    assert bench.cause == ("leak", 5, 0)
    bench.clear()
    started("arm_degraded", bench, excused=[2])
    bench.hear(frame(5, wet=1, drive="running"))
    assert bench.cause == NO_FAULT
    bench.hear(frame(2, wet=1))
    assert bench.cause == ("leak", 2, 0)


def test_a_node_that_has_dried_can_leak_again():
    bench = Bench()
    bench.hear(status(5, wet=1))
    bench.clear()
    bench.hear(status(5))
    bench.hear(status(5, wet=1))
    assert bench.cause == ("leak", 5, 0)


def fly(bench, ms):
    """With the operator there, nothing on bus 2, and the nodes' reports on bus 1."""
    for _ in range(ms // 100):
        bench.send("none")
        for node in range(1, 7):
            bench.hear(distress(node, drive="running" if bench.state == "armed" else "off"))
        bench.wait(100)


def test_a_swim_ends_once_no_node_has_been_heard_on_either_bus_for_a_second():
    bench = started("arm")
    fly(bench, 500)
    for _ in range(899):
        bench.send("none")
        bench.wait(1)
    assert bench.cause == NO_FAULT
    bench.wait(1)
    assert bench.cause == ("node_silent", 1, 0)


@pytest.mark.parametrize("before", ["nothing", "a gap", "a wait"])
def test_a_swim_without_bus_2_has_a_time_limit(before):
    bench = Bench()
    bench.settings.unwatched_ms = 2000
    if before == "a wait":  # Time at rest does not count.
        fly(bench, 3000)
    started("arm_degraded", bench)
    if before == "a gap":
        fly(bench, 1500)
        bench.hear(status(1, drive="running"))
    if before != "a wait":
        bench.wait(199)  # until the bus counts as down
    fly(bench, 2000)
    assert bench.cause == NO_FAULT
    bench.wait(1)
    assert bench.cause == ("bus2_lost", 0, 0)


@motions
def test_every_node_must_be_doing_what_the_robot_does(action):
    for drive in ("off", "running", "easing", "homing"):
        bench = started(action)
        assert not bench.hear(status(3, drive=drive))
        is_right = drive == ("homing" if action == "home" else "running")
        assert bench.cause == (NO_FAULT if is_right else ("node_stopped", 3, 0)), drive


def test_a_node_has_time_to_start():
    bench = Bench()
    bench.act("arm")
    bench.hear(status(3, drive="off"))
    assert bench.state == "armed"


@pytest.mark.parametrize("lame", [{"homed": 1}, {"sound": 2}], ids=str)
def test_only_a_degraded_swim_tolerates_a_wrist_left_out(lame):
    for action, cause in (("arm", ("node_stopped", 2, 0)), ("arm_degraded", NO_FAULT)):
        bench = started(action)
        bench.hear(status(2, drive="running", **lame))
        assert bench.cause == cause


def test_a_nodes_own_fault_is_the_cause_and_the_others_stopping_is_not():
    bench = started("arm")
    assert bench.hear(status(4, drive="easing", fault="motor_jam", fault_motor=5))
    bench.hear(status(1, drive="easing"))
    assert bench.cause == ("motor_jam", 4, 5)


def test_an_excused_node_may_stay_out_but_once_it_has_joined_it_may_not_stop():
    bench = started("arm_degraded", excused=[4])
    bench.hear(status(4, fault="node_reset"))
    bench.hear(status(4, drive="running"))
    assert bench.cause == NO_FAULT
    bench.hear(status(4, drive="easing"))
    assert bench.cause == ("node_stopped", 4, 0)


def test_a_rescue_stops_once_no_wrist_is_left_to_swim_with():
    bench = started("arm_degraded", excused=range(1, 7))
    for node in range(1, 7):
        assert bench.cause == NO_FAULT
        bench.hear(status(node, homed=0, fault="node_reset"))
    assert bench.cause == ("node_reset", 6, 0)


@pytest.mark.parametrize(
    "other, is_silent, cause",
    [
        ({}, False, ("node_stopped", 1, 0)),
        ({"drive": "running", "homed": 0}, False, ("node_stopped", 1, 0)),
        ({"drive": "running"}, True, ("node_stopped", 1, 0)),
        ({"drive": "running"}, False, NO_FAULT),
    ],
)
def test_a_rescue_that_no_wrist_has_joined_in_a_second_stops(other, is_silent, cause):
    bench = Bench()
    bench.wait(50)  # Time at rest does not count.
    started("arm_degraded", bench, excused=range(1, 7))
    bench.hear(status(4, **other))
    bench.roster.members[3].is_present = not is_silent
    for ms in range(1, 1001):
        bench.send("none")
        if ms % 100 == 0:
            bench.hear(status(1))
        assert bench.cause == NO_FAULT
        bench.wait(1)
    bench.hear(status(1))
    assert bench.cause == cause
    bench.wait(5)
    bench.hear(status(1))
    assert bench.cause == cause


def test_a_fault_as_the_robot_starts_counts_unless_its_node_is_left_out():
    bench = Bench()
    bench.act("arm_degraded")
    bench.roster.members[3].is_left_out = True
    bench.hear(status(4, fault="watchdog"))
    assert bench.cause == NO_FAULT
    bench.hear(status(5, fault="watchdog"))
    assert bench.cause == ("watchdog", 5, 0)


@pytest.mark.parametrize(
    "reports, cause",
    [
        ([{"fault": "encoder_dead", "fault_motor": 1}], ("encoder_dead", 4, 1)),
        ([{"drive": "running"}, {"fault": "leak"}], ("leak", 4, 0)),
    ],
)
def test_an_excused_node_that_starts_and_trips_at_once_stops_the_rescue(reports, cause):
    bench = Bench()
    bench.act("arm_degraded")
    bench.roster.members[3].is_left_out = True
    for values in reports:
        bench.hear(status(4, **values))
    assert bench.cause == cause


def test_an_old_motor_fault_does_not_stop_the_rescue():
    bench = Bench()
    bench.hear(status(4, fault="motor_jam", fault_motor=1))
    bench.clear()
    started("arm_degraded", bench, excused=[4]).hear(status(4, fault="motor_jam", fault_motor=1))
    assert bench.cause == NO_FAULT


def test_an_idle_robot_latches_a_nodes_fault_only_as_it_appears():
    bench = Bench()
    for fault in ("watchdog", "node_reset"):
        bench.hear(status(6, fault=fault, fault_motor=1))
        assert (bench.state, bench.cause) == ("fault", (fault, 6, 1))
        bench.clear()
        assert bench.hear(status(6, fault=fault))  # The clear has not reached it yet.
        assert bench.state == "idle"
    bench.hear(status(6))
    assert bench.state == "idle"


def test_every_field_exists_from_the_start_as_compiled_code_needs():
    used = Bench()
    used.wait(1)
    assert vars(used.supervisor).keys() == vars(Bench().supervisor).keys()
