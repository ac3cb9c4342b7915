"""What other programs gave a real-time simulation, apart from the operator's frames in can.log.

With these, such a run repeats bit for bit too.
"""

import csv
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from eelbot.common.errors import InputError
from eelbot.logs.writers.run_folder import OUTSIDE_FILE
from eelbot.protocol.slcan import frames_in

if TYPE_CHECKING:
    from ..simulation import Simulation

HEADER = "t_ms,bus,line_hex\n"
LINK = 0


class Input(NamedTuple):
    t_ms: int
    bus: int  # 1, 2 or LINK
    line: bytes  # slcan

    def apply(self, simulation: "Simulation") -> None:
        if self.bus == LINK:
            simulation.type(self.line)
        else:
            for frame in frames_in(self.line):
                simulation.external_frames.offer(self.bus, frame)

    def to_row(self) -> str:
        return f"{self.t_ms},{self.bus},{self.line.hex()}\n"


def read_outside(folder: Path) -> list[Input]:
    path = folder / OUTSIDE_FILE
    if not path.exists():
        return []
    inputs = []
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = csv.reader(file)
        next(rows, None)
        try:
            for t_ms, bus, line_hex in filter(None, rows):
                inputs.append(Input(int(t_ms), ("0", "1", "2").index(bus), bytes.fromhex(line_hex)))
        except (ValueError, csv.Error):
            raise InputError(f"{path}, line {rows.line_num}: not {HEADER.strip()}") from None
    return inputs
