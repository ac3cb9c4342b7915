"""Every way in which a board must end with its motors off, seen at its pins."""

import pytest

from eelbot.protocol.slcan import to_line
from eelfw.core.can import codes
from support.pool import decoded

pytestmark = pytest.mark.slow
# A build takes seconds, so one has all the troubles. The level of a spare pin starts one of them.
SWITCH = """class Switch:
    def __init__(self):
        self.read = self.press_ctrl_c = None
        self.numbers = [0]

SWITCH = Switch()
"""
WIRING = """def press_ctrl_c():
        raise KeyboardInterrupt

    board.io.switch.read, board.io.switch.press_ctrl_c = ADC(Pin.cpu.C4).read_u16, press_ctrl_c"""
# Each is a module, a line of it, and the way to the switch from there.
IN_FIRMWARE = "eelfw.core.node.node", "        self.clock.advance(now_us)", "self.io.switch"
IN_LAYER = "eelfw.boards.node.program", "        self.firmware.tick(now_us)", "self.board.io.switch"
IN_LOOP = "eelfw.boards.loop", "                if event == SERVE:", "switch"
IN_RECEIVE = "eelfw.boards.bus", "        if self._is_tick_receiving:", "self.port.switch"
BAD_INDEX, BAD_CALL, CTRL_C = "{}.numbers[1]", "{}.read(1, 2)", "{}.press_ctrl_c()"
CRASHES = [
    (IN_FIRMWARE, BAD_INDEX, "index out of range"),
    (IN_FIRMWARE, "{}.numbers[0] += 1 << 31", "overflow"),
    (IN_LAYER, BAD_CALL, "TypeError"),
    (IN_LOOP, "()[0]", "IndexError"),
    (IN_RECEIVE, BAD_INDEX, "index out of range"),
]
TROUBLES = [
    *((place, statement) for place, statement, _ in CRASHES),
    *((place, CTRL_C) for place in (IN_FIRMWARE, IN_RECEIVE)),
    (IN_LAYER, "return"),
    (IN_LOOP, "sleep_ms(9000)"),
]
EDITS = [
    ("eelfw.core.ports", "class MotorPort:", SWITCH),
    ("eelfw.core.ports", "        self.restart = False", "self.switch = SWITCH"),
    ("eelfw.core.ports", "        self.is_wet = False", "self.switch = SWITCH"),
    ("eelfw.boards.wiring", "    _wire_drivers(board.drivers, pins)", WIRING),
    ("eelfw.boards.loop", "            gc.threshold(-1)", "switch = board.io.switch"),
    # The main loop then sees the switch as soon as the tick does.
    ("eelfw.boards.node.program", "class NodeProgram:", "_POLL_MS = 1"),
    ("eelfw.boards.wiring", "    _wire_board(board, pins, hardware", "board.trial_ms //= 10"),
    *(
        (module, line, f"if int({switch}.read()) >> 8 == {n}: {statement.format(switch)}")
        for n, ((module, line, switch), statement) in enumerate(TROUBLES, 1)
    ),
]


def troubled(rig, place, statement):
    pool = rig(1, edits=EDITS)
    assert not pool.arm().is_off(1)
    pool.backends[1].hold("C4", (TROUBLES.index((place, statement)) + 1.5) / 256)
    return pool


def ms_until_off(pool, node, limit_s):
    """And it must stay so."""
    is_off = list(pool.watch(pool.now_s + limit_s, lambda: pool.is_off(node)))
    assert all(is_off[is_off.index(True) :])
    return is_off.index(True) + 1


def test_nothing_is_driven_from_power_on_until_the_robot_is_armed(rig):
    pool = rig(0, 1)
    assert not pool.watch(1.8, lambda: pool.volts.max()).any()
    assert pool.arm().watch(pool.now_s + 0.1, lambda: pool.volts.max()).any()


@pytest.mark.parametrize(("place", "statement", "cause"), CRASHES)
def test_a_crash_cuts_the_motors_and_is_remembered_with_its_line(rig, place, statement, cause):
    pool = troubled(rig, place, statement)
    assert ms_until_off(pool, 1, 0.04) <= (12 if place == IN_RECEIVE else 2)
    pool.backends[1].hold("C4", 0)
    pool.wait(2)
    assert pool.boards[1].boots[-2:] == ["power", "watchdog"]
    assert decoded(pool.frames, "NodeStatus01")["fault"][-1] == codes.FAULT_EXCEPTION
    assert pool.state == "fault"
    assert not pool.volts[2:].any()
    test = f">> 8 == {TROUBLES.index((place, statement)) + 1}:"
    line = pool.sources[place[0]].partition(test)[0].count("\n") + 1
    path = place[0].removeprefix("eelfw.").replace(".", "/")
    assert f"eel: crashed at {path}.py:{line}: {cause}" in pool.boards[1].printed


@pytest.mark.parametrize(
    ("place", "statement", "within_ms"),
    [(IN_LAYER, "return", 50), (IN_LOOP, "sleep_ms(9000)", 550)],
)
def test_the_watchdog_ends_a_hang(rig, place, statement, within_ms):
    pool = troubled(rig, place, statement).wait(within_ms / 1000)
    assert pool.boards[1].boots[-1] == "watchdog"
    assert not pool.volts[2:].any()


@pytest.mark.parametrize("lands", ["typed", "in the tick", "in a CAN interrupt"])
def test_ctrl_c_cuts_the_motors_and_leads_to_maintenance_without_a_watchdog(rig, lands):
    if lands == "typed":
        pool = rig(1).arm()
        pool.boards[1].write(b"\x03")
    else:
        place = IN_FIRMWARE if lands == "in the tick" else IN_RECEIVE
        pool = troubled(rig, place, CTRL_C)
    assert ms_until_off(pool, 1, 0.8) <= 12
    pool.boards[1].wait_for(" in maintenance")
    assert pool.boards[1].boots[-2:] == ["power", "hard"]


def test_on_trial_nothing_is_driven_and_the_board_falls_back_by_itself(rig):
    pool = rig(1, on_trial=True, edits=EDITS)
    board = pool.boards[1]
    pool.run_to(2).act("zero").simulation.pilot.act("arm", pool.now_s, 0)
    assert pool.watch(2.8, lambda: pool.is_off(1)).all()
    assert "armed" in pool.state
    assert board.printed.count(" on trial") == 1
    pool.run_to(4.8)
    board.wait_for("eel: running", board.printed.count("eel: node"))
    assert " on trial" not in board.printed.rpartition("eel: node")[2]


@pytest.mark.parametrize("node", [0, 1])
def test_a_drivers_fault_latches(rig, node):
    pool = rig(node).arm()
    pool.steer(fin_pitch_deg=10)
    pool.wait(0.05).backends[node].has_driver_fault = True
    pool.wait(0.005).backends[node].has_driver_fault = False
    assert ms_until_off(pool, node, 0.4) == 1
    motors = slice(2, None) if node else slice(2)
    assert pool.last_drive_s(pool.now_s + 0.6, motors) is None
    assert pool.faults == ["driver_fault"]


def test_a_bus_off_controller_is_restarted(rig):
    fault = {"kind": "bus_off", "node": 1, "bus": 1, "t_s": 3, "for_s": 0.3}
    pool = rig(1, fault=[fault]).arm().run_to(4.2)
    states = decoded(pool.frames, "NodeStatus01")["bus1_state"]
    assert codes.BUS_OFF in states
    assert states[-1] == codes.BUS_ACTIVE
    assert pool.state == "fault"


def test_a_wet_probe_counts_only_where_one_is_fitted(rig):
    leaks = [{"kind": "leak", "t_s": 0}, {"kind": "leak", "node": 1, "t_s": 1.5}]
    pool = rig(0, 1, robot={"board": [{"node": 0, "leak_probe": False}]}, fault=leaks)
    assert pool.run_to(1.5).faults == []
    assert pool.run_to(2).faults == ["leak"]


def test_the_links_emergency_stop_gets_past_the_blocking_uart(rig):
    """At a low baud rate, the head is writing nearly all the time."""
    pool = rig(0, 1, robot={"boards": {"link_baud": 115200}}).arm()
    pool.type_on_link(to_line(codes.ESTOP, b""))
    start_s = pool.now_s
    assert pool.last_drive_s(start_s + 0.1) - start_s <= 0.02
    assert pool.wait(0.2).state == "estop"
