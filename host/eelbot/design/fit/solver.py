"""Least squares with a prior, by Gauss-Newton's method, and intervals by the jackknife.

Its unknowns are in standard deviations of the prior, from the start.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import lsq_linear
from scipy.stats import t as student

from eelbot.analysis.series import Mask
from eelbot.logs.trace import Series

from .bumps import bumps_in, is_bumped
from .channels import Channel, Channels
from .dive import blocks_of, is_held_out

# A channel counts as this many samples at most, or the thousands of currents would outvote the
# speed wherever the model cannot please both.
_WORTH = {"motor_current_a": 1000}
_USUAL_WORTH = 150
_TROUBLED = 2.0  # A block with more than this times the usual error, as at a wall, counts less.
_LONGEST_STEP = 1.5
_MOST_STEPS = 3  # by one set of slopes
_HALVINGS = 4


class Linearised(NamedTuple):
    """The weighted errors at a point, and their slopes."""

    x: Series
    misses: Series
    slopes: Series  # by sample and unknown
    weights: Series
    blocks: NDArray[np.intp]

    def covariance(self, is_free: Mask) -> Series:
        """How the answer scatters as each block of time is left out, and what the prior leaves."""
        slopes, size = self.slopes[:, is_free], int(is_free.sum())
        normal = slopes.T @ slopes + np.eye(size)
        misses = self.misses + slopes @ np.linalg.solve(normal, self._downhill(slopes, is_free))
        moves = []
        for block in np.unique(self.blocks):
            own = slopes[self.blocks == block]
            moves.append(
                np.linalg.solve(normal - own.T @ own, own.T @ misses[self.blocks == block])
            )
        inverse, whole = np.linalg.inv(normal), np.zeros((len(self.x), len(self.x)))
        scatter = (len(moves) - 1) * np.atleast_2d(np.cov(np.transpose(moves), ddof=0))
        whole[np.ix_(is_free, is_free)] = scatter + inverse @ inverse
        return whole

    def best(self, is_free: Mask) -> Series:
        """Where the errors would be least, with the others at the start, and with no bounds."""
        slopes = self.slopes[:, is_free]
        at_start = self.misses - self.slopes @ self.x
        x = np.zeros(len(self.x))
        x[is_free] = np.linalg.solve(
            slopes.T @ slopes + np.eye(is_free.sum()), -slopes.T @ at_start
        )
        return x

    @property
    def errors_in_95(self) -> float:
        """Half the width of an interval, in standard errors."""
        return float(student.ppf(0.975, len(np.unique(self.blocks)) - 1))

    def _downhill(self, slopes: Series, is_free: Mask) -> Series:
        return np.asarray(-slopes.T @ self.misses - self.x[is_free])


class Solver:
    def __init__(
        self, compare: Callable[[Sequence[Series]], list[Channels]], bounds: Series, knocks: Series
    ) -> None:
        """`compare` gives the channels at several points, at once if it can."""
        self._compare, self.bounds, self._knocks = compare, bounds, knocks

    def linearise(self, x: Series, probes: Series) -> Linearised:
        """`probes` are the steps of the finite differences. With 0, an unknown has no slope."""
        steps = np.where(x + probes > self.bounds[:, 1], -probes, probes)
        here, *near = self._compare([x, *(x + np.diag(steps))])
        bumps = bumps_in(here, self._knocks)
        weights = np.concatenate([_weights(name, one, bumps) for name, one in here.items()])
        misses = weights * _misses(here)
        slopes = np.column_stack([weights * _misses(one) - misses for one in near])
        slopes = np.nan_to_num(slopes / np.where(steps, steps, 1), posinf=0, neginf=0)
        rows = np.concatenate([one.rows[~is_held_out(one.rows)] for one in here.values()])
        return Linearised(x, misses, slopes, weights, blocks_of(rows))

    def descend(self, line: Linearised, x: Series, is_free: Mask) -> Series:
        """From `x`, by those slopes. Each step takes one simulation, where new slopes take many."""
        slopes = line.slopes[:, is_free]
        factor = np.linalg.cholesky(slopes.T @ slopes + np.eye(is_free.sum()))
        misses = self._weighted(line, x)
        for _ in range(_MOST_STEPS):
            room = (self.bounds[is_free].T - x[is_free]).clip(-_LONGEST_STEP, _LONGEST_STEP)
            target = np.linalg.solve(factor, -slopes.T @ misses - x[is_free])
            step = np.zeros(len(x))
            step[is_free] = lsq_linear(factor.T, target, tuple(room), "bvls").x
            for share in 0.5 ** np.arange(_HALVINGS):
                tried = self._weighted(line, x + share * step)
                if _cost(tried, x + share * step) < _cost(misses, x):
                    break
            else:
                return x
            gain = _cost(misses, x) - _cost(tried, x + share * step)
            x, misses = x + share * step, tried
            if gain < 1:
                break
        return x

    def _weighted(self, line: Linearised, x: Series) -> Series:
        return np.asarray(line.weights * _misses(self._compare([x])[0]))


def _cost(misses: Series, x: Series) -> float:
    return float(misses @ misses + x @ x)


def _misses(channels: Channels) -> Series:
    return np.concatenate(
        [(c.simulated - c.logged)[~is_held_out(c.rows)] for c in channels.values()]
    )


def _weights(name: str, channel: Channel, bumps: Series) -> Series:
    is_fitted = ~is_held_out(channel.rows)
    squares = (channel.simulated - channel.logged)[is_fitted] ** 2 + 1e-18
    if not len(squares):
        return squares
    groups = (
        np.zeros(len(squares), np.intp) if channel.groups is None else channel.groups[is_fitted]
    )
    calm = np.where(is_bumped(channel.rows[is_fitted], bumps), 1e-6, 1)
    scaled = squares / _means_by(groups, calm * squares) * _means_by(groups, calm)
    of_block = _means_by(blocks_of(channel.rows[is_fitted]), scaled)
    trust = calm * np.minimum(_TROUBLED**2 * np.median(of_block) / of_block, 1) ** 2
    noise = _means_by(groups, trust * squares) / _means_by(groups, trust)
    return np.asarray(
        np.sqrt(trust / noise * min(_WORTH.get(name, _USUAL_WORTH) / len(squares), 1))
    )


def _means_by(groups: NDArray[np.intp], values: Series) -> Series:
    """For each value, the mean of its group."""
    return np.asarray((np.bincount(groups, values) / np.maximum(np.bincount(groups), 1))[groups])
