"""The built bundle under qemu-arm: its share of each board's time, its stack and its least heap."""

import bisect
import tempfile

from support.arm_board import Board
from support.arm_tape import day_of_faults, fully_fitted
from support.budgets import Day

_HEAPS = range(50_000, 120_000, 1000)


def load_figures(vertebrae):
    """For the head and then the last node, over a day with a minute and a half of homing."""
    robot = fully_fitted(vertebrae)
    for node, tape in day_of_faults(robot, 90_000, 3600, 2000).items():
        with tempfile.TemporaryDirectory() as folder:
            yield "node" if node else "head", list(Day.play(folder, robot, tape).figures())


def least_heaps_kb(vertebrae):
    """In which a whole day plays, for the same two."""
    robot = fully_fitted(vertebrae)
    for node, tape in day_of_faults(robot, 500, 500, 300).items():
        with tempfile.TemporaryDirectory() as folder:
            yield "node" if node else "head", _least_heap(Board(folder, robot, node), tape) / 1000


def _least_heap(board, tape):
    return _HEAPS[bisect.bisect(_HEAPS, False, key=lambda n: board.play(tape, n).has_played(tape))]
