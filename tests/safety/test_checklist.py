"""Each refusal, the actions that it stands in the way of, and the node that it names."""

import pytest

from eelbot.protocol.choices import ACTION, RESULT
from eelfw.core.can import codes
from safety.bench import Bench, cranks, distress, identity, status

ACTIONS = ("arm", "arm_degraded", "home", "zero")
DONE = ("done", 0)


def refusal(bench, action, vertebra=0):
    result = bench.checklist.refusal(ACTION.names.index(action), vertebra)
    return RESULT.names[result], bench.checklist.node


def heard(frame):
    return lambda bench: bench.hear(frame)


def leak(bench):
    bench.io.is_wet = True
    bench.sense(50)


def low_battery(bench):
    bench.supply_mv = 34_000
    bench.sense(600)  # The heading is stuck by then, too.


def go_bus_off(bench):
    bench.io.bus1.state = codes.BUS_OFF


def lose_settings(bench):
    bench.identity.store = codes.STORE_LOST


def save_settings(bench):
    bench.identity.store = codes.STORE_SAVED


def come_back_without_sticks(bench):
    bench.wait(500)
    bench.send("none", sticks=())


EVERY = " ".join(ACTIONS)
TROUBLES = [
    (save_settings, "done", 0, ""),
    (low_battery, "done", 0, ""),
    (heard(status(4, sound=0)), "done", 0, ""),
    (lambda bench: bench.wait(500), "stale_arm", 0, EVERY),
    (come_back_without_sticks, "operator_incomplete", 0, EVERY),
    (Bench.cut_bus1, "bus1_down", 0, EVERY),
    (go_bus_off, "bus1_down", 0, EVERY),
    (heard(status(4, wet=1)), "fault_present", 0, "arm home"),
    (heard(cranks(8, q2=5)), "not_straight", 4, "zero"),
    (lambda bench: bench.wait(200), "bus2_down", 0, "arm home zero"),
    (leak, "fault_present", 0, "arm home"),
    (lose_settings, "settings_lost", 0, "arm home zero"),
    (lambda bench: bench.lose_node(6), "node_missing", 6, "arm home zero"),
    (heard(status(1, locked=0)), "node_not_ready", 1, "arm home zero"),
    (heard(status(2, drive="easing")), "node_not_ready", 2, "zero"),
    (heard(status(4, homed=2)), "not_homed", 4, "arm"),
    (heard(status(5, heat=1)), "too_hot", 5, "arm home zero"),
    (heard(identity(3, store="lost")), "settings_lost", 3, "arm home zero"),
    (heard(identity(4, firmware=1)), "firmware_differs", 4, EVERY),
    (heard(identity(1, robot=1)), "settings_differ", 1, EVERY),
]


@pytest.mark.parametrize("trouble, result, node, refused", TROUBLES)
def test_what_each_trouble_refuses(trouble, result, node, refused):
    bench = Bench()
    assert bench.checklist.node == 0
    trouble(bench)
    for action in ACTIONS:
        expected = (result, node) if action in refused.split() else DONE
        assert refusal(bench, action) == expected, action


def test_the_last_vertebra_is_the_last_that_can_be_named():
    assert refusal(Bench(), "home", 12) == DONE
    assert refusal(Bench(), "home", 13) == ("no_such_vertebra", 0)


@pytest.mark.parametrize("action", ["home", "zero"])
def test_work_on_one_vertebra_needs_only_its_own_node(action):
    bench = Bench(absent=[3])
    refused = [v for v in range(1, 13) if refusal(bench, action, v) != DONE]
    assert refused == [5, 6]


def test_naming_a_vertebra_does_not_narrow_an_arm():
    assert refusal(Bench(absent=[3]), "arm", 1) == ("node_missing", 3)


def test_a_rescue_needs_one_wrist_that_is_heard_homed_and_sound():
    bench = Bench()
    for node in range(1, 7):
        bench.hear(status(node, homed=1, sound=2))
    assert refusal(bench, "arm_degraded") == ("not_homed", 0)
    bench.hear(status(2, homed=1, sound=1))
    assert refusal(bench, "arm_degraded") == DONE
    bench.lose_node(2, homed=0)
    assert refusal(bench, "arm_degraded") == ("not_homed", 0)


@pytest.mark.parametrize("locked_node", [1, 6])
def test_a_rescue_needs_a_wrist_whose_node_hears_bus_1(locked_node):
    bench = Bench()
    for node in range(1, 7):
        bench.hear(status(node, locked=0))
    assert refusal(bench, "arm_degraded") == ("node_not_ready", 0)
    bench.hear(status(locked_node))
    assert refusal(bench, "arm_degraded") == DONE


def test_a_node_with_other_firmware_stops_a_rescue_only_if_it_could_drive():
    bench = Bench()
    bench.hear(identity(2, firmware=0xBAD))
    assert refusal(bench, "arm_degraded") == ("firmware_differs", 2)
    bench.hear(status(2, homed=0))
    assert refusal(bench, "arm_degraded") == DONE
    assert refusal(bench, "zero", 3) == refusal(bench, "home", 3) == ("firmware_differs", 2)


def test_with_bus_2_down_a_rescue_goes_by_the_reports_on_bus_1():
    bench = Bench(absent=range(1, 7))
    bench.wait(200)
    assert refusal(bench, "arm_degraded") == ("not_homed", 0)
    bench.hear(distress(3))
    assert refusal(bench, "arm_degraded") == DONE


@pytest.mark.parametrize("bent, other", [(7, 8), (8, 7)])
def test_a_wrist_that_is_known_to_be_bent_cannot_be_called_straight(bent, other):
    bench = Bench()
    bench.hear(cranks(bent, q1=-5))
    assert [v for v in range(13) if refusal(bench, "zero", v) != DONE] == [0, bent]
    bench.hear(status(4, homed=1 << other - 7))  # Without a zero, its angles mean nothing.
    assert refusal(bench, "zero") == DONE


def test_a_fin_that_is_known_to_be_bent_refuses_only_a_zero_of_the_whole_robot():
    bench = Bench()
    bench.fins.port.motor.angle_udeg = 5_000_000
    assert refusal(bench, "zero") == DONE
    bench.fins.zero()
    bench.fins.port.motor.angle_udeg = 5_000_000
    assert refusal(bench, "zero") == ("not_straight", 0)
    assert refusal(bench, "zero", 3) == refusal(bench, "home") == DONE
    assert refusal(bench, "arm") == DONE
