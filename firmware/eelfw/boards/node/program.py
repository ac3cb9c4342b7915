"""A node's compiled program: its firmware between the board's inputs and outputs."""

from ...core.node.node import Node
from ...core.ports import CHANNELS, WATCHDOG_MS, Io
from ..board import FRAMES_PER_TICK, NOTHING, Board

_POLL_MS = 8


class NodeProgram:
    def __init__(self, settings: "dict[str, int]", motors: "list[dict[str, int]]") -> None:
        self.board = Board(Io(), CHANNELS, WATCHDOG_MS, FRAMES_PER_TICK)
        self.firmware = Node(self.board.io, settings, motors)

    def on_tick(self) -> None:
        now_us = self.board.begin_tick()
        self.firmware.tick(now_us)
        self.board.end_tick()

    def poll(self) -> int:
        """It returns even with nothing to do, since only the interpreter notices Ctrl-C."""
        for _ in range(_POLL_MS):
            event = self.board.wait_for_tick()
            if event != NOTHING:
                return event
        return NOTHING
