"""Integer helpers that several stages share."""

from array import array

from .viper import const, micropython, ptr32

_HALF = const(1 << 29)
_MASK = const((1 << 30) - 1)


def zeros(count: int) -> ptr32:
    return array("i", [0] * count)


@micropython.viper
def clamp(value: int, limit: int) -> int:
    if value > limit:
        return limit
    return value if value > -limit else -limit


@micropython.viper
def slew(value: ptr32, wanted: ptr32, step: ptr32, count: int) -> int:
    """Move each value toward the wanted one by at most its step; return how many fell short."""
    short = 0
    for i in range(count):
        gap = ((wanted[i] - value[i] + _HALF) & _MASK) - _HALF
        most = step[i]
        if gap > most:
            gap = most
            short += 1
        elif gap < -most:
            gap = -most
            short += 1
        value[i] = value[i] + gap
    return short


@micropython.viper
def largest(values: ptr32, count: int) -> int:
    """The largest magnitude."""
    most = 0
    for i in range(count):
        value = ((values[i] + _HALF) & _MASK) - _HALF
        if value < 0:
            value = -value
        if value > most:
            most = value
    return most


@micropython.viper
def copy(source: ptr32, target: ptr32, count: int) -> int:
    for i in range(count):
        target[i] = source[i]
    return 0  # Viper refuses `-> None`.


@micropython.viper
def clear(values: ptr32, count: int) -> int:
    for i in range(count):
        values[i] = 0
    return 0


def per_64_udeg(milli_per_rad: int, fraction_bits: int) -> int:
    """For settings only: on the way it needs more than 30 bits."""
    return ((milli_per_rad << fraction_bits) + 447_623) // 895_247  # 64 udeg in a radian
