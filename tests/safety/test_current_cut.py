"""The cut of the wrists' current: how it fades, and what a node does with it."""

import pytest

from eelbot.protocol.frames import HEAD_CURRENT_CUT, ORDERS
from eelbot.protocol.pilot import with_crc
from eelfw.core.current_cut import CurrentCut
from safety import test_node
from safety.bench import blank, received
from safety.motor_rig import OHMS, Rig


def test_each_step_lasts_160_ms_and_none_is_left_at_the_end():
    cut = CurrentCut()
    seen = [cut.steps()]
    cut.set(2)
    for _ in range(500):
        seen.append(cut.steps())
        cut.fade(1)
    assert seen == [0] + [2] * 160 + [1] * 160 + [0] * 180


@pytest.mark.parametrize("steps, left_ma", [(0, 320), (1, 310), (16, 160), (28, 40), (31, 40)])
def test_a_stalled_motor_keeps_the_rest_of_its_limit_and_at_least_an_eighth(steps, left_ma):
    cut, rig = CurrentCut(), Rig(current_limit_ma=320)
    cut.set(steps)
    rig.set(cut_steps=cut.steps(), target_udeg=9_000_000, supply_mv=40_000).servo.step()
    assert rig.motor.drive_mv == OHMS * left_ma


@pytest.mark.parametrize("job, current_ma", [({"push": 1}, 320), ({"is_homing": True}, 150)])
def test_homing_and_the_test_for_a_jam_keep_their_current(job, current_ma):
    rig = Rig(current_limit_ma=320, homing_current_ma=150)
    rig.set(cut_steps=28, target_udeg=9_000_000, supply_mv=40_000, **job).servo.step()
    assert rig.motor.drive_mv == OHMS * current_ma


def steps_after(rig, ms, frame, mode="run"):
    rig.io.bus2.rx.push_copy(received(*frame))
    rig.run(ms, mode)
    (steps,) = {servo.cut_steps for servo in rig.node.servos}
    return steps


CUT = with_crc(HEAD_CURRENT_CUT, {"cut": 3})
NO_ORDER = with_crc(ORDERS, blank(ORDERS))


def test_a_node_obeys_a_whole_frame_and_recovers_without_another():
    rig = test_node.Rig()
    assert steps_after(rig, 1, (CUT[0], CUT[1][:2] + b"\x05")) == 0
    assert steps_after(rig, 1, CUT) == 3
    assert [steps_after(rig, 160, NO_ORDER) for _ in range(4)] == [2, 1, 0, 0]


def test_without_bus_2_a_node_keeps_its_cut_until_its_motors_are_off():
    rig = test_node.Rig()
    assert steps_after(rig, 900, CUT) == 3
    assert steps_after(rig, 480, (0x7FF, b""), "stop") == 0


def test_a_motor_that_may_be_at_a_stop_gets_its_current_back():
    rig = test_node.Rig()
    rig.node._motion._wrists[0].guards[1]._blocked_ms = 16 * 48
    rig.io.bus2.rx.push_copy(received(*CUT))
    rig.run(1)
    assert [servo.cut_steps for servo in rig.node.servos] == [3, 0, 3, 3, 3, 3]
