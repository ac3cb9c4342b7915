"""The drivers' class on CPython, with an interrupt placed between any two of its pin writes."""

import pytest

from eelfw.boards.motors import Drivers
from eelfw.core.ports import CHANNELS, MotorPort

WRITES = 2 * CHANNELS + 1  # each direction and pulse width, and then the enable pin


@pytest.mark.parametrize("interrupted_write", range(1, WRITES + 1))
def test_a_lock_in_the_middle_of_driving_leaves_every_output_low(interrupted_write):
    port, levels, count = MotorPort(), {}, 0
    drivers = Drivers(port, CHANNELS)

    def output(name):
        def write(level):
            nonlocal count
            count += 1
            if count == interrupted_write:
                drivers.lock()
            levels[name] = level

        return write

    drivers.enable_pin, drivers.period_counts, port.enabled = output("enable"), 8500, True
    for i, channel in enumerate(drivers.channels):
        channel.set_pulse_width, channel.direction_pin = output(i), output("direction")
        port.duty_q12[i] = 2000
    drivers.drive()
    assert drivers.is_locked
    assert not any(levels[name] for name in ("enable", *range(CHANNELS)))
