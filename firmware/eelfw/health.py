"""A CAN controller's health, as a board fills it in and as nodes and head report it."""

from .viper import const, micropython, ptr32

STATE = const(0)  # slots of `CanPort.health`: a BUS_ value
ERRORS = const(1)  # the larger of the transmit and receive error counters
OVERRUNS = const(2)  # frames lost to a full FIFO or a full `rx`, modulo 65536


@micropython.viper
def fill_bus_health(values: ptr32, at: int, bus1: ptr32, bus2: ptr32) -> int:
    """Fill the five slots that start at a frame's `BUS1_STATE`."""
    values[at] = bus1[STATE]
    values[at + 1] = bus2[STATE]
    values[at + 2] = bus1[ERRORS]
    values[at + 3] = bus2[ERRORS]
    values[at + 4] = (bus1[OVERRUNS] + bus2[OVERRUNS]) & 63
    return 0
