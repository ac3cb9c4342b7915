"""The node's clock against a head's that the test keeps, across every wrap."""

import pytest

from eelfw.core.node.clock import Clock

LATENCY_US = 158


def errors_us(ppm, start_us, ticks, delay_us=lambda frame: 0):
    """The clock's error at each tick. `delay_us` gives None for a lost frame."""
    clock, frame, errors = Clock(), 1, []
    for tick in range(ticks):
        true_us = 1000 * tick / (1 + ppm / 1e6)
        clock.advance((start_us + 1000 * tick) % 2**30)
        if true_us > 10_000 * frame + 500:
            if (delay := delay_us(frame)) is not None:
                arrival_us = (10_000 * frame + LATENCY_US + delay) * (1 + ppm / 1e6)
                clock.synchronise(10 * frame % 2560, (start_us + round(arrival_us)) % 2**30)
            frame += 1
        errors.append((clock.shared_us - true_us + 1_280_000) % 2_560_000 - 1_280_000)
    return errors


@pytest.mark.parametrize("ppm", [-200, 0, 200])
@pytest.mark.parametrize("start_us", [0, 2**30 - 1_500_000, 2**29 - 1_500_000])
def test_it_holds_within_10_us(ppm, start_us):
    assert max(map(abs, errors_us(ppm, start_us, 6000)[25:])) < 10


def test_it_learns_the_rate_of_an_rc_oscillator_and_coasts_on_it():
    errors = errors_us(10_000, 0, 4100, lambda frame: None if frame > 400 else 0)
    assert max(map(abs, errors[3000:])) < 20  # untrimmed, 100 ms would add 1000


def test_one_late_frame_hardly_moves_it():
    assert max(map(abs, errors_us(0, 0, 2000, lambda frame: 400 * (frame == 100))[25:])) < 35


def test_only_frames_that_are_in_time_count():
    clock, heard = Clock(), []
    # When each arrives, and the time that it claims: a start, a repeat, a stray, two lost.
    for now_ms, claimed_ms in [(0, 2530), (10, 2540), (11, 2540), (20, 900), (40, 10)]:
        clock.advance(7_000_000 + 1000 * now_ms)
        heard.append(clock.synchronise(claimed_ms, 7_000_000 + 1000 * now_ms))
    assert heard == [False, True, False, False, True]
    assert clock.missed == 2
