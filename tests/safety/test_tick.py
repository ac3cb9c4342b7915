"""Only a completed tick feeds the watchdog, and an exception cuts the motors."""

from eelfw.board import Io
from eelfw.tick import WATCHDOG_MS, run_tick


class Firmware:
    def __init__(self, fails_at_us=None):
        self.io = Io()
        self.ticks_us = []
        self._fails_at_us = fails_at_us

    def tick(self, now_us):
        self.ticks_us.append(now_us)
        for channel in range(6):
            self.io.motors.duty_q12[channel] = 2000
        if now_us == self._fails_at_us:
            raise MemoryError


def test_a_completed_tick_feeds_the_watchdog():
    firmware = Firmware()
    assert run_tick(firmware, 1000) is True
    assert firmware.ticks_us == [1000]
    assert all(firmware.io.motors.duty_q12)
    assert not firmware.io.wants_service


def test_an_exception_cuts_every_motor_and_starves_the_watchdog_for_good():
    firmware = Firmware(fails_at_us=2000)
    assert [run_tick(firmware, now_us) for now_us in (1000, 2000, 3000)] == [True, False, False]
    assert firmware.ticks_us == [1000, 2000]
    assert not any(firmware.io.motors.duty_q12)
    assert firmware.io.has_crashed and firmware.io.wants_service


def test_the_watchdog_outlasts_a_write_to_flash_but_stops_a_hung_board_within_50_ms():
    assert 43 < WATCHDOG_MS < 50
