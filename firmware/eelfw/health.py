"""A CAN controller's health, as a board fills it in and as nodes and head act on it."""

from .board import CanPort
from .frames import BUS_OFF
from .viper import const, micropython, ptr32

STATE = const(0)  # slots of `CanPort.health`: a BUS_ value
ERRORS = const(1)  # the larger of the transmit and receive error counters
OVERRUNS = const(2)  # frames lost to a full FIFO or a full `rx`, modulo 65536
_CHECKS_TO_RESTART = const(4)  # so that a broken stub does not disturb the bus without pause


@micropython.viper
def fill_bus_health(values: ptr32, at: int, bus1: ptr32, bus2: ptr32) -> int:
    """Fill the five slots that start at a frame's `BUS1_STATE`."""
    values[at] = bus1[STATE]
    values[at + 1] = bus2[STATE]
    values[at + 2] = bus1[ERRORS]
    values[at + 3] = bus2[ERRORS]
    values[at + 4] = (bus1[OVERRUNS] + bus2[OVERRUNS]) & 15
    return 0


class Revival:
    """A controller never leaves bus-off by itself."""

    def __init__(self, port: CanPort) -> None:
        self._port = port
        self._checks = 0

    def is_off(self) -> bool:
        """Call every 10 to 50 ms. It also restarts the controller, after a pause."""
        is_off = self._port.health[STATE] == BUS_OFF
        self._checks = self._checks + 1 if is_off else 0
        if self._checks == _CHECKS_TO_RESTART:
            self._checks = 0
            self._port.restart = True
        return is_off
