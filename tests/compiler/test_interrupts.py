"""On a board, one entry sees what another writes in the middle of it."""

import itertools
import struct

import unicorn

from compiler.programs import load
from eelbot.compiler import freeze
from support.targets import Thumb

SOURCE = """\
class Subject:
    def __init__(self):
        self.is_set = False

    def wait(self) -> int:
        turns = 0
        while not self.is_set and turns < 1000:
            turns += 1
        return turns

    def interrupt(self) -> None:
        self.is_set = True
"""


def test_a_loop_sees_a_flag_that_an_interrupt_sets():
    subject, steps = load(SOURCE, "interrupted").Subject(), itertools.count()
    code = Thumb(subject, "wait", "interrupt")

    def interrupt(cpu, *_):
        if next(steps) == 100:
            cpu.mem_write(Thumb._STATE, struct.pack("<i", True))

    code.cpu.hook_add(unicorn.UC_HOOK_CODE, interrupt)
    assert 5 < code.call(bytearray(freeze(subject).data), "wait") < 50
