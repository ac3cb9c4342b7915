"""The health of a board's CAN controllers: report it, and recover from bus-off."""

from ..ports import CanPort, Io
from .codes import BUS_OFF
from .messages import HeadBuses, NodeStatus

_PAUSE_MS = 100  # Without it, a broken transceiver would disturb the bus all the time.


def fill_bus_health(report: "HeadBuses | NodeStatus", io: Io) -> None:
    report.bus1_state, report.bus2_state = io.bus1.state, io.bus2.state
    report.bus1_errors, report.bus2_errors = io.bus1.errors, io.bus2.errors
    report.overruns = (io.bus1.overruns + io.bus2.overruns) % 16


class BusOffRecovery:
    """A controller never leaves bus-off by itself, so this restarts it after a pause."""

    def __init__(self, port: CanPort) -> None:
        self._port = port
        self._off_ms = 0

    def step(self) -> None:
        """Call every millisecond."""
        self._off_ms = self._off_ms + 1 if self._port.state == BUS_OFF else 0
        if self._off_ms == _PAUSE_MS:
            self._off_ms = 0
            self._port.restart = True
