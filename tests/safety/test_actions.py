"""Each of the operator's actions is carried out once, or answered with a reason."""

import pytest

from eelfw.core.can import codes
from safety.bench import Bench, status

DONE = ("done", 0)


def test_a_head_that_has_just_booted_acknowledges_0():
    bench = Bench(has_operator=False)
    assert (bench.actions.number, bench.answer) == (0, DONE)


@pytest.mark.parametrize(
    "action, vertebra, state",
    [("arm", 0, "armed"), ("arm_degraded", 0, "armed"), ("home", 3, "homing"), ("zero", 5, "idle")],
)
def test_an_action_changes_the_state_and_reaches_the_nodes(action, vertebra, state):
    bench = Bench()
    assert bench.act(action, vertebra) == DONE
    assert (bench.state, bench.orders) == (state, [(action, vertebra)])


def test_a_repeated_action_is_taken_once_whatever_its_number():
    bench = Bench()
    for number in (62, 62, 63, 63, 1, 1):
        bench.send("zero", number)
        assert bench.actions.number == number
    assert len(bench.orders) == 3


def test_a_refused_arm_does_not_go_through_when_the_reason_goes_away():
    bench = Bench(absent=[4])
    assert bench.act("arm") == ("node_missing", 4)
    bench.hear(status(4))
    bench.send("arm", bench.actions.number)
    assert (bench.state, bench.answer, bench.orders) == ("idle", ("node_missing", 4), [])
    assert bench.act("clear") == DONE


@pytest.mark.parametrize("action", ["arm", "arm_degraded", "home", "zero"])
def test_an_action_from_before_a_silence_needs_a_pause_first(action):
    bench = Bench(has_operator=False)
    assert bench.act(action) == ("stale_arm", 0)
    bench.send("none", 9)
    assert bench.actions.number == 1
    assert bench.act(action) == DONE


@pytest.mark.parametrize("heard_ms", [0, 4, 524_284])
@pytest.mark.parametrize(
    "age_ms, result",
    [(0, "done"), (1000, "done"), (1001, "stale_arm"), (1 << 18, "stale_arm"), (-1, "stale_arm")],
)
def test_a_timed_start_lasts_a_second(heard_ms, age_ms, result):
    bench = Bench()
    bench.uptime_ms = 3 * 524_288 + heard_ms + age_ms
    bench.send("arm", 1, is_timed=1, heard=heard_ms)
    assert (bench.answer, bench.state) == ((result, 0), "armed" if result == "done" else "idle")


def test_a_late_disarm_still_counts():
    bench = Bench()
    bench.act("arm")
    bench.send("disarm", 9, is_timed=1, heard=0)
    assert (bench.answer, bench.state) == (DONE, "idle")


@pytest.mark.parametrize("action", ["disarm", "clear"])
def test_disarm_and_clear_need_no_checklist(action):
    bench = Bench(absent=range(1, 7), has_operator=False)
    assert (bench.act(action), bench.orders) == (DONE, [(action, 0)])


def test_disarm_stops_a_swim():
    bench = Bench()
    bench.act("arm")
    assert (bench.act("disarm"), bench.state) == (DONE, "idle")


@pytest.mark.parametrize("action", [7, 15])
def test_an_unknown_action_is_refused(action):
    assert Bench().act(action) == ("unknown_action", 0)


def test_after_a_stop_motion_needs_a_clear_and_a_fresh_arm():
    bench = Bench()
    bench.safety.stop()
    assert (bench.act("arm"), bench.state) == (("wrong_state", 0), "estop")
    assert (bench.act("clear"), bench.state) == (DONE, "idle")
    assert (bench.act("arm"), bench.state) == (DONE, "armed")


def test_a_clear_that_crosses_an_estop_is_refused_for_good():
    bench = Bench()
    bench.safety.stop()
    bench.send("clear", 1, is_stopping=True)
    bench.send("clear", 1)
    assert (bench.state, bench.answer) == ("estop", ("wrong_state", 0))


@pytest.mark.parametrize("action", ["arm", "arm_degraded"])
def test_arming_an_armed_robot_changes_nothing(action):
    bench = Bench()
    bench.act("arm")
    bench.wait(200)  # Bus 2 is down, which would refuse a first arm.
    assert bench.act(action) == DONE
    assert (bench.orders, bench.safety.is_degraded) == ([("arm", 0)], False)


def test_an_action_waits_while_settings_are_stored():
    bench = Bench()
    bench.actions.is_storing = True
    bench.send("arm", 1)
    assert (bench.state, bench.actions.number) == ("idle", 0)
    bench.actions.is_storing = False
    bench.send("arm", 1)
    assert bench.state == "armed"


def jammed(bench, ms):
    bench.safety.trip(codes.FAULT_MOTOR_JAM, 4, 2)
    bench.wait(ms)
    return bench


@pytest.mark.parametrize("sound_ms", [0, 1, 300])
def test_a_clear_is_answered_300_ms_after_a_fault_when_every_node_is_ready(sound_ms):
    bench = Bench()
    bench.wait(sound_ms)
    for number in (1, 2):
        jammed(bench, 299).send("clear", number)
        assert (bench.state, bench.actions.number) == ("fault", number - 1)
        bench.wait(1)
        bench.send("clear", number)
        assert (bench.state, bench.actions.number, bench.answer) == ("idle", number, DONE)
        bench.wait(1)


def test_an_old_fault_is_cleared_at_once():
    bench = jammed(Bench(), 490)
    assert (bench.act("clear"), bench.state) == (DONE, "idle")


@pytest.mark.parametrize("action, result", [("disarm", "done"), ("arm", "wrong_state")])
def test_no_other_action_waits_after_a_fault(action, result):
    bench = jammed(Bench(), 0)
    assert (bench.act(action), bench.actions.number) == ((result, 0), 1)


@pytest.mark.parametrize("number", [0, 1, 2])
def test_a_clear_that_was_waiting_does_not_undo_a_later_estop(number):
    bench = Bench()
    bench.send("disarm", 9)
    jammed(bench, 50).send("clear", number)
    bench.safety.stop()
    for _ in range(2):
        bench.wait(150)
        bench.send("clear", number)
    assert (bench.state, bench.answer) == ("estop", ("wrong_state", 0))
    bench.send("clear", 5)
    assert bench.state == "idle"


def test_a_clear_that_follows_the_estop_may_wait_and_still_count():
    bench = jammed(Bench(), 50)
    bench.send("clear", 1)
    bench.safety.stop()
    bench.send("clear", 2)
    bench.wait(250)
    bench.send("clear", 2)
    assert (bench.state, bench.answer) == ("idle", DONE)


@pytest.mark.parametrize("number", [0, 1, 2])
def test_a_number_that_once_waited_clears_an_estop_when_it_comes_round_again(number):
    bench = Bench()
    bench.send("disarm", 9)
    jammed(bench, 0).send("clear", number)
    bench.wait(300)
    bench.send("clear", number)
    bench.send("disarm", 9)
    bench.safety.stop()
    bench.send("clear", number)
    assert bench.state == "idle"


def test_the_very_first_action_can_clear_an_estop():
    bench = Bench()
    bench.safety.stop()
    assert (bench.act("clear"), bench.state) == (DONE, "idle")
