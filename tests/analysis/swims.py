"""Simulated swims, whose physics is the oracle, and their logs as `eel report` rebuilds them."""

import functools
import math

import numpy as np

from eelbot import simulate
from eelbot.analysis import analyse
from eelbot.logs.readers.log import Log
from eelbot.logs.writers.candump import to_candump
from support.pool import CRUISE

SMALL = {"vertebrae": 4}


def swim(duration_s, *at, fault=(), robot=SMALL):
    return simulate({"duration_s": duration_s, "at": [CRUISE, *at], "fault": fault}, robot)


@functools.cache
def short_swim():
    return swim(6)


def saved(folder, frames):
    path = folder / "pool.log"
    path.write_text(to_candump(frames))
    return path


def rebuilt(folder, frames, *options, **times):
    return analyse(Log(saved(folder, frames)), *options, **times)


def true(run, name, t_s):
    return np.interp(t_s, run.truth["t_s"], run.truth[name])


def missed_share(run, analysis):
    """From the rebuilt end to the true one, against the distance swum."""
    true_m = run.truth["north_m"][-1], run.truth["east_m"][-1]
    return math.dist(analysis.trace.position_m[-1, :2], true_m) / run.summary["distance_m"]


def events(analysis, kind):
    """Times are to a tenth of a second."""
    return [(round(e.t_s, 1), e.text) for e in analysis.trace.events if e.kind == kind]
