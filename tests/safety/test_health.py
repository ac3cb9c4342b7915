"""What a board reports of its CAN controllers, and how they come back from bus-off."""

import pytest

from eelfw.core.can import codes
from eelfw.core.can.health import BusOffRecovery, fill_bus_health
from eelfw.core.can.messages import HeadBuses, NodeStatus
from eelfw.core.ports import CanPort, Io


def restarts(states):
    """The milliseconds, from 1, in which a controller in these states is told to restart."""
    port, found = CanPort(), []
    recovery = BusOffRecovery(port)
    for ms, port.state in enumerate(states, 1):
        recovery.step()
        found += [ms] * port.restart
        port.restart = False
    return found


def test_a_controller_that_stays_off_is_restarted_every_100_ms():
    assert restarts([codes.BUS_OFF] * 350) == [100, 200, 300]


@pytest.mark.parametrize("state", range(codes.BUS_OFF))
def test_any_other_state_starts_the_pause_again(state):
    assert restarts([codes.BUS_OFF] * 99 + [state] * 150 + [codes.BUS_OFF] * 100) == [349]


@pytest.mark.parametrize("kind", [HeadBuses, NodeStatus])
def test_a_report_has_each_bus_in_its_own_place_and_the_overruns_of_both(kind):
    io, report = Io(), kind()
    io.bus1.state, io.bus1.errors, io.bus1.overruns = codes.BUS_WARNING, 96, 65_519
    io.bus2.state, io.bus2.errors, io.bus2.overruns = codes.BUS_PASSIVE, 128, 30
    fill_bus_health(report, io)
    assert (report.bus1_state, report.bus1_errors) == (codes.BUS_WARNING, 96)
    assert (report.bus2_state, report.bus2_errors) == (codes.BUS_PASSIVE, 128)
    assert report.overruns == 13  # The signal has four bits.
