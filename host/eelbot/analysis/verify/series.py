"""Look up a sampled signal at other times."""

import numpy as np
from numpy.typing import NDArray

from eelbot.logs.signals import Columns
from eelbot.logs.trace import Series

Mask = NDArray[np.bool_]


def rows_of(columns: Columns, rows: Mask) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def latest(columns: Columns, name: str, at_s: Series) -> Series:
    """The last value at or before each time; before the first, that one. Without any, zeros."""
    if not len(columns["t_s"]):
        return np.zeros(np.shape(at_s))
    return columns[name][np.maximum(np.searchsorted(columns["t_s"], at_s + 1e-6) - 1, 0)]


def smooth(columns: Columns, name: str, at_s: Series, otherwise: float = 0.0) -> Series:
    """On straight lines between the samples. Without any, `otherwise`."""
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
    """Likewise for a signal that also takes every value between its samples."""
    offsets_s = np.linspace(-slack_s, slack_s, 5)[:, None]
    around = smooth(simulated, name, logged["t_s"] + offsets_s)
    return np.asarray(np.clip(logged[name], around.min(axis=0), around.max(axis=0)))
