"""Which wrists may be driven, after homing and after each kind of fault."""

import pytest

from eelbot.protocol.choices import FAULT
from eelfw.core.can import codes
from eelfw.core.drive.joint_health import JointHealth

FRONT, REAR, BOTH = 1, 2, 3


def homed():
    health = JointHealth(2)
    health.finish_homing(BOTH)
    return health


@pytest.mark.parametrize("count, bits", [(1, 0b1), (2, 0b11), (3, 0b111)])
def test_a_board_boots_sound_but_unhomed(count, bits):
    health = JointHealth(count)
    assert (health.all, health.sound, health.homed, health.usable()) == (bits, bits, 0, 0)


@pytest.mark.parametrize("fault", FAULT.names[10:16])
def test_a_fault_takes_one_wrist_and_only_a_jam_or_heat_leaves_its_zero(fault):
    health = homed()
    for _ in range(2):
        health.lose(REAR, FAULT.names.index(fault))
        assert health.usable() == FRONT
    health.retry()
    assert health.usable() == (BOTH if fault in ("motor_jam", "overheated") else FRONT)


def test_homing_drops_the_old_zero_and_gives_a_failed_wrist_another_chance():
    health = homed()
    health.lose(FRONT, codes.FAULT_MOTOR_JAM)
    for _ in range(2):
        health.begin_homing(FRONT)
        assert (health.homed, health.sound) == (REAR, BOTH)


def test_a_new_zero_makes_a_wrist_usable():
    health = homed()
    health.lose(FRONT, codes.FAULT_ENCODER_DEAD)
    for _ in range(2):
        health.finish_homing(FRONT)
        assert health.usable() == BOTH
