"""`Estimate`: one value that a fit has found or left alone, with its interval."""

import math
from dataclasses import dataclass

Z_95 = 1.96


@dataclass(frozen=True)
class Estimate:
    start: float
    value: float
    low: float  # The interval holds the true value 95 % of the time, if the model is right.
    high: float
    would_tell: str = ""  # If the value was left alone: the manoeuvre that would show it.

    @classmethod
    def by_ratio(cls, start: float, log_ratio: float, log_error: float) -> "Estimate":
        """`log_error` is a standard error."""
        value = start * math.exp(log_ratio)
        factor = math.exp(min(Z_95 * log_error, 10))
        return cls(start, value, value / factor, value * factor)


def rounded(value: float) -> float:
    return float(f"{value:.4g}")
