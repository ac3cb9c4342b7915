"""Input from other programs: CAN frames as if through an adapter, and text on the link.

A real-time run saves it in outside.csv, so that the run can be repeated bit for bit.
"""

import csv
from collections import deque
from pathlib import Path
from typing import NamedTuple

from eelbot.common.errors import InputError
from eelbot.logs.writers.run_folder import OUTSIDE_FILE
from eelbot.protocol.pilot import RawFrame

from .world import World

HEADER = "t_ms,bus,line_hex\n"
LINK = 0
_QUEUE_FRAMES = 1000


class ExternalFrames:
    """An adapter's transmit queue on each bus."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._queues: dict[int, deque[RawFrame]] = {1: deque(), 2: deque()}

    @property
    def are_waiting(self) -> bool:
        return any(self._queues.values())

    def offer(self, bus: int, frame: RawFrame) -> bool:
        """False if the adapter's queue is full, and the frame is lost."""
        if len(queue := self._queues[bus]) == _QUEUE_FRAMES:
            return False
        queue.append(frame)
        return True

    def admit(self) -> None:
        """Hand the controllers what they have room for. Call every millisecond while any wait."""
        world = self._world
        for bus, queue in zip((world.bus1, world.bus2), self._queues.values(), strict=True):
            while queue and bus.has_room_for(queue[0][0]):
                bus.inject(*queue.popleft(), world.now_ns)


class ExternalInput(NamedTuple):
    t_ms: int
    bus: int  # 1, 2 or LINK
    line: bytes  # slcan

    def to_row(self) -> str:
        return f"{self.t_ms},{self.bus},{self.line.hex()}\n"


def read_inputs(folder: Path) -> list[ExternalInput]:
    path = folder / OUTSIDE_FILE
    if not path.exists():
        return []
    inputs = []
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = csv.reader(file)
        next(rows, None)
        try:
            for t_ms, bus, line_hex in filter(None, rows):
                number = ("0", "1", "2").index(bus)
                inputs.append(ExternalInput(int(t_ms), number, bytes.fromhex(line_hex)))
        except (ValueError, csv.Error):
            raise InputError(f"{path}, line {rows.line_num}: not {HEADER.strip()}") from None
    return inputs
