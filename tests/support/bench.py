"""A virtual board on its own, stepped by hand while it runs a small program."""

import textwrap
from array import array

from eelbot.sim.virtual.chip import layout as at
from eelbot.sim.virtual.chip.layout import pin_number

PRELUDE = """
import machine, micropython, pyb, time
from machine import ADC, CAN, UART, WDT, Pin, SoftI2C, mem32
mem32[0x40007008] |= 1 << 14
from pyb import Flash, Timer
def span_us(work):
    start = time.ticks_us()
    work()
    return time.ticks_diff(time.ticks_us(), start)
def tick(handler):
    Timer(7, prescaler=84, period=999, callback=handler)
def heard(can):
    return [frame[0] for frame in iter([can.recv() for _ in range(9)]) if frame]
"""


class Bench:
    """Steps a board by hand. `events` wait for the program to raise pin C14, one each."""

    def __init__(self, board):
        self.board = board
        self.inputs = memoryview(array("i", [0] * at.IN_WORDS))
        self.outputs = memoryview(array("i", [0] * at.OUT_WORDS))
        board.set_lock_step(True)
        board.violations.clear()

    def start(self, program, cause="power"):
        self.board.reset(cause)
        source = PRELUDE + "def cue(): Pin('C14', Pin.OUT, value=1)\n" + textwrap.dedent(program)
        self.board.write(b"\x01" + source.encode() + b"\x04")

    def steps_until(self, condition, most):
        """Whether it came true in time."""
        for _ in range(most):
            self.board.step(self.inputs, self.outputs)
            if condition():
                return True
        return False

    def run(self, program, event=None, cause="power"):
        """What it printed, and the last line of its traceback."""
        board, start = self.board, len(self.board.printed)
        self.start(program, cause)
        while "\x04>" not in board.printed[start:]:
            assert board.step(self.inputs, self.outputs), board.printed
            self.inputs[at.CAN_IN + at.ARRIVALS] = self.inputs[at.UART_IN] = 0
            if event and self.drive("C14"):
                event()
                event = None
        printed, error, _ = board.printed[start:].partition(">OK")[2].split("\x04")
        return printed.strip() + "".join(error.splitlines()[-1:])

    def drive(self, pin):
        drive = self.outputs[at.DRIVE + pin_number(pin)]
        return (drive - 1) / at.FULL_DRIVE if drive else None

    def wire(self, pin, level, mate=None):
        self.inputs[at.WIRE + pin_number(pin)] = at.MATE + pin_number(mate) if mate else at.DRIVEN
        self.inputs[at.LEVEL + pin_number(pin)] = level

    def deliver(self, *idents):
        self.inputs[at.CAN_IN + at.ARRIVALS] = len(idents)
        for i, ident in enumerate(idents):
            frame = at.CAN_IN + at.FRAMES + i * at.FRAME_WORDS
            self.inputs[frame : frame + at.FRAME_WORDS] = array(
                "i", [ident, 3, 0x434241, 0, 60 * i]
            )

    def say(self, data):
        self.inputs[at.UART_IN] = len(data)
        self.inputs[at.UART_IN + 1 :].cast("B")[: len(data)] = data
