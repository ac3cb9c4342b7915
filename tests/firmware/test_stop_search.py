"""An axis that follows its goal between stops at -10 and 20 degrees."""

import pytest

from eelfw.core.drive.stop_search import StopSearch

DEG = 1_000_000


def press(search, at_udeg, lift_deg, sink_deg):
    """One leg of 3 s. The axis sinks into its stop at first, and is lifted off it at the end."""
    touched_ms = 0
    for _ in range(3000):
        search.step(at_udeg)
        at_udeg = min(max(search.goal_udeg, -10 * DEG), 20 * DEG)
        touched_ms += touched_ms > 0 or at_udeg in (-10 * DEG, 20 * DEG)
        if touched_ms > 20:
            outward_deg = sink_deg * (touched_ms < 80) - lift_deg * (touched_ms > 900)
            at_udeg = int(DEG * (20 + outward_deg if at_udeg > 0 else -10 - outward_deg))
    assert search.has_arrived
    search.turn_round(at_udeg)
    return at_udeg


@pytest.mark.parametrize("lift_deg, sink_deg", [(0, 0), (0.8, 0), (0, 0.8)])
def test_neither_the_waters_push_nor_a_bounce_moves_the_middle(lift_deg, sink_deg):
    search = StopSearch(30_000)
    search.start(0, 1, 30 * DEG)
    press(search, press(search, 0, lift_deg, sink_deg), lift_deg / 2, 0)
    assert search.matches
    assert search.middle_udeg == 5 * DEG


@pytest.mark.parametrize("creep_udeg, is_taken_for_a_stop", [(150_000, True), (37_500, False)])
def test_a_crawl_passes_for_a_stop_only_below_the_creep(creep_udeg, is_taken_for_a_stop):
    """The water can hold a joint of 48 vertebrae to 0.2 degrees a second."""
    search = StopSearch(30_000, creep_udeg)
    search.start(0, 1, 30 * DEG)
    arrivals = []
    for ms in range(2000):
        search.step(200 * ms)
        arrivals.append(search.has_arrived)
    assert any(arrivals) is is_taken_for_a_stop
