"""The bus counters that nodes and head both report."""

from .board import Io
from .viper import ptr32


def fill_bus_health(values: ptr32, at: int, io: Io) -> None:
    """Fill the five slots that start at a frame's `BUS1_STATE`."""
    bus1, bus2 = io.bus1, io.bus2
    values[at] = bus1.state
    values[at + 1] = bus2.state
    values[at + 2] = bus1.errors
    values[at + 3] = bus2.errors
    values[at + 4] = (bus1.overruns + bus2.overruns) & 63
