"""Which wrists may be driven, after homing and after each kind of fault."""

import pytest

from eelbot.protocol.choices import FAULT
from eelfw import frames
from eelfw.fitness import Fitness

FRONT, REAR, BOTH = 1, 2, 3


def homed():
    fitness = Fitness(2)
    fitness.finish_homing(BOTH)
    return fitness


@pytest.mark.parametrize("count, bits", [(1, 0b1), (2, 0b11), (3, 0b111)])
def test_a_board_boots_sound_but_unhomed(count, bits):
    fitness = Fitness(count)
    assert (fitness.all, fitness.sound, fitness.homed, fitness.usable()) == (bits, bits, 0, 0)


@pytest.mark.parametrize("fault", FAULT.names[10:16])
def test_a_fault_takes_one_wrist_and_only_a_jam_or_heat_leaves_its_zero(fault):
    fitness = homed()
    for _ in range(2):
        fitness.lose(REAR, FAULT.names.index(fault))
        assert fitness.usable() == FRONT
    fitness.retry()
    assert fitness.usable() == (BOTH if fault in ("motor_jam", "overheated") else FRONT)


def test_homing_drops_the_old_zero_and_gives_a_failed_wrist_another_chance():
    fitness = homed()
    fitness.lose(FRONT, frames.FAULT_MOTOR_JAM)
    for _ in range(2):
        fitness.begin_homing(FRONT)
        assert (fitness.homed, fitness.sound) == (REAR, BOTH)


def test_a_new_zero_makes_a_wrist_usable():
    fitness = homed()
    fitness.lose(FRONT, frames.FAULT_ENCODER_DEAD)
    for _ in range(2):
        fitness.finish_homing(FRONT)
        assert fitness.usable() == BOTH
