"""When a node's motors may run: every event in every state, and the rules for a start."""

import pytest

from eelbot.protocol.choices import DRIVE, MODE
from eelfw.core.can import codes
from eelfw.core.node.safety import NodeSafety

START = {"running": "rest run run run", "homing": "rest home home home"}
WAY_TO = START | {"off": "rest", "easing": "rest run run run rest"}


def hear(safety, modes):
    for mode in modes.split():
        safety.follow_mode(MODE.names.index(mode))
    return DRIVE.names[safety.drive]


def wait(safety, ms):
    for _ in range(ms):
        safety.step()
    return safety


def is_settled(safety, mode):
    """Another frame of that mode changes nothing, so no count is running."""
    before = dict(vars(safety))
    hear(safety, mode)
    return vars(safety) == before


def node(drive):
    safety = NodeSafety(2)
    safety.health.finish_homing(0b11)
    assert hear(safety, WAY_TO[drive]) == drive
    return safety


EVENTS = {
    "estop": NodeSafety.stop,
    "stop": lambda safety: hear(safety, "stop"),
    "rest": lambda safety: hear(safety, "rest"),
    "run": lambda safety: hear(safety, "run run run"),
    "home": lambda safety: hear(safety, "home home home"),
    "fault": lambda safety: safety.trip(codes.FAULT_LEAK, 0),
    "silence": lambda safety: safety.lose_bus1(codes.FAULT_BUS1_LOST),
    "eased": NodeSafety.finish_easing,
}
POLICY = """
    .        estop  stop  rest    run      home    fault   silence  eased
    off      off    off   off     running  homing  off     off      off
    running  off    off   easing  running  easing  easing  easing   running
    easing   off    off   easing  running  homing  easing  easing   off
    homing   off    off   off     off      homing  off     off      homing
"""
HEADER, *ROWS = (line.split() for line in POLICY.strip().splitlines())


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row[0])
def test_every_event_in_every_state(row):
    for event, expected in zip(HEADER[1:], row[1:], strict=True):
        safety = node(row[0])
        EVENTS[event](safety)
        assert DRIVE.names[safety.drive] == expected, event


def test_a_node_boots_off_with_nothing_to_report():
    safety = NodeSafety(2)
    assert (safety.drive, safety.fault, safety.fault_motor) == (codes.DRIVE_OFF, 0, 0)
    assert safety.is_quiet()
    assert is_settled(safety, "stop")


@pytest.mark.parametrize("mode, drive", [("run", "running"), ("home", "homing")])
def test_a_start_takes_three_frames_in_a_row(mode, drive):
    safety = node("off")
    assert hear(safety, f"{mode} {mode} rest {mode} {mode}") == "off"
    assert hear(safety, mode) == drive
    assert is_settled(safety, mode)


@pytest.mark.parametrize("before", ["", "rest stop", "rest home", "rest stop stop stop"])
def test_only_a_change_from_rest_starts_it(before):
    safety = NodeSafety(2)
    assert hear(safety, before) == "off"
    assert hear(safety, "run") == "off"
    assert is_settled(safety, "run")
    assert hear(safety, "run " * 10) == "off"


@pytest.mark.parametrize("event", ["estop", "fault", "silence"])
@pytest.mark.parametrize("before", ["rest", "rest run run", "rest run run run"])
def test_it_never_rejoins_without_a_fresh_rest(event, before):
    safety = NodeSafety(2)
    hear(safety, before)
    EVENTS[event](safety)
    assert hear(safety, "run") != "running"
    assert is_settled(safety, "run")
    assert hear(safety, "run " * 10) != "running"
    assert hear(wait(safety, 220), START["running"]) == "running"


@pytest.mark.parametrize("drive", WAY_TO)
@pytest.mark.parametrize("ms, starts", [(0, False), (219, False), (220, True), (900, True)])
def test_a_rest_within_220_ms_of_a_fault_may_be_an_older_arms_and_allows_no_start(
    drive, ms, starts
):
    safety = node(drive)
    EVENTS["fault"](safety)
    hear(wait(safety, ms), "rest")
    assert (hear(wait(safety, 100), "run run run") == "running") == starts
    assert safety.fault == (codes.FAULT_NONE if starts else codes.FAULT_LEAK)


def test_a_boot_without_a_fault_delays_no_start():
    safety = NodeSafety(2)
    safety.trip(codes.FAULT_NONE, 0)
    assert hear(safety, START["running"]) == "running"


@pytest.mark.parametrize("trouble", ["silence", "fault"])
@pytest.mark.parametrize("stop", ["estop", "stop"])
def test_a_stop_by_either_bus_cuts_a_node_that_met_trouble_while_easing(trouble, stop):
    safety = node("easing")
    EVENTS[trouble](safety)
    EVENTS[stop](safety)
    assert safety.drive == codes.DRIVE_OFF


def test_a_start_waits_for_the_settings_to_be_stored():
    safety = node("off")
    safety.is_storing = True
    assert hear(safety, "run " * 10) == "off"
    safety.is_storing = False
    assert [hear(safety, "run") for _ in range(3)] == ["off", "off", "running"]


@pytest.mark.parametrize(
    "forget", [NodeSafety.clear, lambda safety: hear(safety, START["running"])]
)
def test_the_first_cause_is_kept_until_a_clear_or_a_start(forget):
    safety = node("running")
    safety.trip(codes.FAULT_MOTOR_JAM, 2)
    safety.trip(codes.FAULT_ENCODER_DEAD, 5)
    assert (safety.fault, safety.fault_motor) == (codes.FAULT_MOTOR_JAM, 2)
    forget(wait(safety, 220))
    assert (safety.fault, safety.fault_motor) == (codes.FAULT_NONE, 0)
    assert safety.health.usable() == 0


@pytest.mark.parametrize("motor, usable", list(enumerate([0b11] + [0b10] * 3 + [0b01] * 3)))
def test_a_motors_fault_takes_its_whole_wrist(motor, usable):
    safety = node("running")
    safety.trip(codes.FAULT_MOTOR_JAM, motor)
    assert safety.health.usable() == usable


@pytest.mark.parametrize("drive", WAY_TO)
def test_losing_bus_1_is_a_fault_only_if_it_stops_something(drive):
    safety = node(drive)
    safety.lose_bus1(codes.FAULT_BUS1_OFF)
    assert safety.fault == (codes.FAULT_BUS1_OFF if drive in START else codes.FAULT_NONE)
    assert (safety.fault_motor, safety.health.usable()) == (0, 0b11)


def test_it_is_quiet_only_while_off_in_a_robot_that_is_still():
    for mode in MODE.names:
        safety = NodeSafety(2)
        hear(safety, mode)
        assert safety.is_quiet() == (mode in ("stop", "rest"))
        safety.lose_bus1(codes.FAULT_BUS1_LOST)  # It may never hear of a rest.
        assert safety.is_quiet()
    assert not any(node(drive).is_quiet() for drive in ("running", "easing", "homing"))
