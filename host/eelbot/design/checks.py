"""Checks on the numbers that scripts pass, which may be numpy's."""

from numbers import Integral

from eelbot.common.errors import InputError


def checked_count(name: str, count: object, fewest: int, most: int) -> int:
    if not (isinstance(count, Integral) and fewest <= int(count) <= most):
        shown = count if isinstance(count, Integral) else repr(count)
        raise InputError(f"{name} must be a whole number from {fewest} to {most:,}, not {shown}")
    return int(count)
