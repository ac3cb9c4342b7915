"""Interpolates, smooths and looks up sampled signals. NaN marks a gap, which nothing bridges."""

import numpy as np
from numpy.typing import NDArray

from eelbot.logs.signals import Columns
from eelbot.logs.trace import Series

STEP_S = 0.04  # of the grid on which signals meet
GAP_S = 0.3  # Lost frames are bridged for this long. A board takes longer to reset.
Mask = NDArray[np.bool_]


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
    """Integrate over the steps of the grid that are known at both ends."""
    steps = (values[1:] + values[:-1]) / 2
    return float(np.nansum(steps)) * STEP_S if np.isfinite(steps).any() else np.nan


def changes(*columns: Series) -> NDArray[np.intp]:
    """The first row, and each that differs from the one before."""
    differs = np.diff(np.column_stack(columns), axis=0, prepend=np.nan) != 0
    return np.flatnonzero(differs.any(axis=1))


def figure(value: float) -> float | None:
    """A number as a summary holds it: rounded, or None if it is unknown."""
    return round(float(value), 5) + 0.0 if np.isfinite(value) else None


def rows_of(columns: Columns, rows: Mask) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def latest(columns: Columns, name: str, at_s: Series) -> Series:
    """The last value at or before each time; before the first, that one. Without any, zeros."""
    if not len(columns["t_s"]):
        return np.zeros(np.shape(at_s))
    return columns[name][np.maximum(np.searchsorted(columns["t_s"], at_s + 1e-6) - 1, 0)]


def value_at(columns: Columns, name: str, at_s: Series, otherwise: float = 0.0) -> Series:
    """Interpolate between the samples, across any gap. Without any, give `otherwise`."""
    if not len(columns["t_s"]):
        return np.full(np.shape(at_s), otherwise)
    return np.asarray(np.interp(at_s, columns["t_s"], columns[name]))


def follows(at_s: Series, events_s: Series, span_s: float, lead_s: float = 0.0) -> Mask:
    """Whether each time is up to `span_s` after one of the events, or up to `lead_s` before."""
    events_s = np.sort(events_s)
    before = np.searchsorted(events_s, at_s - span_s)
    return np.asarray(np.searchsorted(events_s, at_s + lead_s, "right") > before)


def closest_sample(logged: Columns, simulated: Columns, name: str, slack_s: float) -> Series:
    """For each logged value, the most like it among the simulated samples around its time."""
    t_s, values = simulated["t_s"], simulated[name]
    # One more on each side: a change can fall just before a sample here, and just after it there.
    first = np.maximum(np.searchsorted(t_s, logged["t_s"] - slack_s) - 1, 0)
    last = np.minimum(np.searchsorted(t_s, logged["t_s"] + slack_s), len(t_s) - 1)
    best = values[first]
    for step in range(1, (last - first).max(initial=0) + 1):
        other = values[np.minimum(first + step, last)]
        best = np.where(abs(other - logged[name]) < abs(best - logged[name]), other, best)
    return best


def closest_value(logged: Columns, simulated: Columns, name: str, slack_s: float) -> Series:
    """Like `closest_sample`, for a signal that takes every value between its samples too."""
    offsets_s = np.linspace(-slack_s, slack_s, 5)[:, None]
    around = value_at(simulated, name, logged["t_s"] + offsets_s)
    return np.asarray(np.clip(logged[name], around.min(axis=0), around.max(axis=0)))
