"""The `time` module. Ticks have 30 bits, as on the board, but wrap within seconds of a reset."""

from . import costs
from .core import MAIN, core
from .layout import STEP_US

_PERIOD = 1 << 30
_MASK, _HALF = _PERIOD - 1, _PERIOD >> 1
_FIRST_MS = _PERIOD - 2000
_FIRST_US = _PERIOD - 1_500_000
_READ_US = 5  # so that a loop which watches the clock soon ends, even if its code takes no time


def ticks_us() -> int:
    return (_FIRST_US + _read_us()) & _MASK


def ticks_ms() -> int:
    return (_FIRST_MS + _read_us() // 1000) & _MASK


def _read_us() -> int:
    core.work(costs.DRIVER_NS)
    if core.level == MAIN and not core.is_metered:
        core.wait(_READ_US)
    return core.elapsed_us()


def ticks_diff(end: int, start: int) -> int:
    return ((end - start + _HALF) & _MASK) - _HALF


def ticks_add(ticks: int, delta: int) -> int:
    if not -_HALF < delta < _HALF:
        raise OverflowError("ticks interval overflow")
    return (ticks + delta) & _MASK


def sleep_us(span_us: int) -> None:
    if not isinstance(span_us, int):
        raise TypeError("can't convert to int")
    core.settle()
    end_us = core.now_us + span_us
    while core.now_us < end_us:
        core.wait(min(end_us - core.now_us, STEP_US))


def sleep_ms(span_ms: int) -> None:
    core.wait(0)
    sleep_us(1000 * span_ms)


def sleep(span_s: float) -> None:
    sleep_ms(int(1000 * span_s))
