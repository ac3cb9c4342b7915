"""Put a scenario's faults into the hardware models. The firmware is never told."""

import math
from collections.abc import Sequence

from ..scenario.faults import Fault
from .world import World


def impose(world: World, active: Sequence[Fault]) -> None:
    """Make the hardware suffer exactly these faults, however they overlap."""

    def of_kind(kind: str, **keys: int) -> list[Fault]:
        wanted = {"kind": kind, **keys}
        return [f for f in active if all(getattr(f, key) == wanted[key] for key in wanted)]

    world.line.is_cut = bool(of_kind("operator_lost"))
    for number, bus in ((1, world.bus1), (2, world.bus2)):
        bus.is_cut = bool(of_kind("bus_cut", bus=number))
        bus.loss = 1 - math.prod(1 - (f.rate or 0) for f in of_kind("frame_loss", bus=number))
    for number, board in enumerate(world.boards):
        drifts = of_kind("clock_drift", node=number)
        board.crystal.ppm = (drifts[-1].ppm or 0) if drifts else board.crystal.natural_ppm
