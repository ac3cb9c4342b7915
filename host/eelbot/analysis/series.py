"""Arithmetic on samples that have gaps. NaN is a gap, and nothing is carried across one."""

import numpy as np
from numpy.typing import NDArray

from eelbot.logs.trace import Series

STEP_S = 0.04  # of the grid on which signals meet
GAP_S = 0.3  # Lost frames are bridged for this long. A board takes longer to reset.


def is_covered(grid_s: Series, t_s: Series, gap_s: float = GAP_S) -> NDArray[np.bool_]:
    """Which times lie between two near samples, or just outside the samples at the grid's ends."""
    if not len(t_s):
        return np.zeros(len(grid_s), np.bool_)
    edges_s = np.concatenate([[grid_s[0] - gap_s / 2], t_s, [grid_s[-1] + gap_s / 2]])
    return np.diff(edges_s)[np.searchsorted(t_s, grid_s)] <= gap_s


def interpolated(grid_s: Series, t_s: Series, values: Series, gap_s: float = GAP_S) -> Series:
    """Straight lines between samples. `values` may have columns."""
    if values.ndim > 1:
        return np.stack([interpolated(grid_s, t_s, column, gap_s) for column in values.T], axis=-1)
    if not (len(t_s) and len(grid_s)):
        return np.full(len(grid_s), np.nan)
    return np.where(is_covered(grid_s, t_s, gap_s), np.interp(grid_s, t_s, values), np.nan)


def nearest(at_s: Series, t_s: Series, values: Series) -> Series:
    """The value of the nearest sample, however far it is; NaN if there is none."""
    if not len(t_s):
        return np.full((len(at_s), *values.shape[1:]), np.nan)
    return values[np.searchsorted((t_s[1:] + t_s[:-1]) / 2, at_s)].astype(np.float64)


def rates(at_s: Series, t_s: Series, values: Series, gap_s: float) -> Series:
    """The slope of each column of `values`, at other times."""
    steps_s = np.diff(t_s)
    is_close = steps_s <= gap_s
    slopes = np.diff(values, axis=0) / steps_s[:, None]
    return interpolated(at_s, (t_s[1:] - steps_s / 2)[is_close], slopes[is_close], gap_s)


def gaps(t_s: Series, start_s: float, end_s: float, gap_s: float = GAP_S) -> Series:
    """(from, to) of each span without samples."""
    edges_s = np.concatenate([[start_s], t_s, [end_s]])
    rows = np.flatnonzero(np.diff(edges_s) > gap_s)
    return np.column_stack([edges_s[rows], edges_s[rows + 1]])


def smoothed(values: Series, samples: int) -> Series:
    """A moving mean over an odd number of samples, of those that are known."""
    is_known = np.isfinite(values)
    sums, counts = (
        np.convolve(part, np.ones(samples))[samples // 2 :][: len(values)]
        for part in (np.where(is_known, values, 0), is_known)
    )
    return np.where(is_known, sums / np.maximum(counts, 1), np.nan)


def mean(values: Series) -> float:
    known = values[np.isfinite(values)]
    return float(known.mean()) if len(known) else np.nan


def integral(values: Series) -> float:
    """Over the steps of the grid that are known at both ends."""
    steps = (values[1:] + values[:-1]) / 2
    return float(np.nansum(steps)) * STEP_S if np.isfinite(steps).any() else np.nan


def changes(*columns: Series) -> NDArray[np.intp]:
    """The first row, and each that differs from the one before."""
    differs = np.diff(np.column_stack(columns), axis=0, prepend=np.nan) != 0
    return np.flatnonzero(differs.any(axis=1))


def figure(value: float) -> float | None:
    """As a summary holds it."""
    return round(float(value), 5) + 0.0 if np.isfinite(value) else None
