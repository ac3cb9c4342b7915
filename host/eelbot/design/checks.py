"""Check the numbers that scripts pass to the design tools. They may be numpy's."""

from numbers import Integral, Real

from eelbot.common.errors import InputError


def checked_count(name: str, count: object, fewest: int, most: int) -> int:
    if not (isinstance(count, Integral) and fewest <= int(count) <= most):
        shown = count if isinstance(count, Integral) else repr(count)
        raise InputError(f"{name} must be a whole number from {fewest} to {most:,}, not {shown}")
    return int(count)


def checked_number(name: str, value: object, low: float, high: float, unit: str) -> float:
    if not (isinstance(value, Real) and low <= float(value) <= high):
        shown = value if isinstance(value, Real) else repr(value)
        raise InputError(f"{name} must be from {low:,} to {high:,} {unit}, not {shown}")
    return float(value)
