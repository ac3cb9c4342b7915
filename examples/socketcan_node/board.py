"""A node's board, on MicroPython's unix port. run.py starts it beside a plan.json.

The firmware trusts only a broadcast that comes within 3 ms of its time, and no process can promise
that. So the broadcast paces this board's clock: it waits for a late one and hurries for an early.
"""

import json
import sys

from can_socket import CanSocket
from motors import FreeMotors

from eelfw.core.can.codes import GAIT, GAIT_CYCLE_MS
from eelfw.core.node.node import Node
from eelfw.core.ports import Io
from eelfw.core.timebase import SILENCE_MS, WRAP_MS
from eelfw.service.fault_memory import BACKUP_WORDS
from eelfw.service.flash import Flash
from eelfw.service.service import Service


def ticks_us(time_ms: int) -> int:
    return 1000 * time_ms & 0x3FFFFFFF


class Board:
    def __init__(self, plan: dict) -> None:
        settings, motors = plan["settings"]
        self.now_ms = 0
        self._io = io = Io()
        io.firmware_digest = plan["digest"]
        self._motors = FreeMotors(
            io.motors, settings, motors, plan["supply_v"], plan["time_constants_s"]
        )
        self._node = Node(io, settings, motors)
        self._service = Service(self._node, Flash(), [0] * BACKUP_WORDS)
        self._node.zero()  # Free motors have no stops to home against.
        self.bus1 = CanSocket(plan["interfaces"][0], io.bus1)
        self._bus2 = CanSocket(plan["interfaces"][1], io.bus2)

    def tick(self) -> None:
        """One millisecond, in the order that `eelfw.core.ports` lays down."""
        self.now_ms += 1
        now_us = ticks_us(self.now_ms)
        self._bus2.send_all()
        if frame := self._bus2.read(0):
            self._bus2.deliver(*frame, now_us)
        self._node.tick(now_us)
        self._motors.step()
        if self._io.wants_service:
            self._service.serve()


class Pacer:
    """Ticks the board, so that each broadcast arrives when its own time says it should."""

    def __init__(self, board: Board, tick_wall_ms: int, patience_wall_ms: int) -> None:
        self._board = board
        self._tick_wall_ms = tick_wall_ms
        self._patience_wall_ms = patience_wall_ms
        self._head_ms = 0  # the time in the last broadcast
        self._heard_ms = 0  # and the board's time for it
        self._is_patient = False  # once after each broadcast: a silence must reach the firmware

    def step(self) -> None:
        board, wait_ms = self._board, self._tick_wall_ms
        if self._is_patient and board.now_ms >= self._heard_ms + GAIT_CYCLE_MS:
            self._is_patient, wait_ms = False, self._patience_wall_ms
        if frame := board.bus1.read(wait_ms):
            ident, data = frame
            if ident == GAIT and data:
                self._meet(data[0] * GAIT_CYCLE_MS)
            board.bus1.deliver(ident, data, ticks_us(self._heard_ms))
        board.tick()

    def _meet(self, head_ms: int) -> None:
        board = self._board
        gap_ms = (head_ms - self._head_ms) % WRAP_MS
        if not gap_ms:  # A repeat tells nothing of the time.
            return
        due_ms = self._heard_ms + gap_ms
        if abs(due_ms - board.now_ms) > SILENCE_MS:  # another head, or one that was long silent
            due_ms = board.now_ms
        while board.now_ms < due_ms:
            board.tick()
        self._head_ms, self._heard_ms, self._is_patient = head_ms, due_ms, True


def main() -> None:
    with open("plan.json") as file:
        plan = json.load(file)
    pacer = Pacer(Board(plan), plan["tick_wall_ms"], plan["patience_wall_ms"])
    print(plan["greeting"], file=sys.stderr)
    while True:
        pacer.step()


try:
    main()
except OSError as error:
    print("node: a CAN socket failed:", error, file=sys.stderr)
    sys.exit(1)
