"""The figures of a day of faults on a board's processor, and the most that each may be."""

from dataclasses import dataclass

import numpy as np

from .arm_board import Board, Outputs
from .arm_load import Load, load_of
from .arm_tape import Tape

SLOT_BYTES = 57_344


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    most: float | None = None


@dataclass(frozen=True)
class Day:
    """A tape, played by the built bundle in the heap that a board may use."""

    tape: Tape
    outputs: Outputs
    load: Load

    @classmethod
    def play(cls, folder, robot, tape):
        board = Board(folder, robot, tape.node)
        outputs = board.play(tape, is_counted=True)
        assert outputs.has_played(tape), outputs.printed
        return cls(tape, outputs, load_of(board, tape))

    def figures(self):
        load, is_head = self.load, self.tape.node == 0
        for doing, ticks in self.tape.ticks_by_activity().items():
            is_flooded = doing in self.tape.stops
            computing, busy = (us[ticks].mean() / 10 for us in (load.computing_us, load.busy_us))
            most_computing = 100 if is_flooded else 35 if is_head else 25
            yield Figure(f"{doing}: computing", computing, "%", most_computing)
            if is_head and not is_flooded:  # In a flood, the link sends all the time.
                yield Figure(f"{doing}: busy, with waits", busy, "%", 80)
            yield Figure(f"{doing}: longest tick", load.interrupted_tick_us[ticks].max(), "us", 500)
        for doing, tick in self.tape.stops.items():
            yield Figure(f"{doing}: emergency stop", self._stop_ms(tick), "ms", 20)
        swimming = self.tape.ticks_by_activity()["swimming"]
        instructions = load.compiled_instructions[swimming].mean()
        yield Figure("swimming: compiled code in a tick", instructions, "instructions")
        for level, size in load.stack_bytes.items():
            yield Figure(f"stack of the {level}", size, "bytes")
        yield Figure(
            "stack, all on top of each other", sum(load.stack_bytes.values()), "bytes", 6000
        )

    def _stop_ms(self, tick):
        """From the operator's sending it until the tick that leaves every motor off for good."""
        assert self.outputs.pulses[tick - 10 : tick].any()
        driven = np.flatnonzero(self.outputs.pulses[tick : tick + 100].any(axis=1))
        return int(driven.max(initial=-1)) + 2
