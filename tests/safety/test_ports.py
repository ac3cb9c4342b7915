"""The one limit that the core sets for the board layer."""

from eelfw.core.ports import WATCHDOG_MS


def test_the_watchdog_outlasts_a_write_to_flash_but_stops_a_hung_board_within_50_ms():
    assert 43 < WATCHDOG_MS < 50
