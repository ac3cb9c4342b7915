"""Find the wrist's singularities: how far it can turn before its linkage locks, ignoring the stops.

Poses are yaw, pitch and roll in degrees, along the last axis. `ratio` is rod over crank.
"""

import numpy as np
from numpy.typing import NDArray

from eelbot.model.robot.linkage import anchor, closure, solve_leg

Array = NDArray[np.float64]

WIDEST_DEG = 90.0  # the universal joint locks there in pitch, and the parallelogram in yaw
CLEAR, SERIAL, PARALLEL = range(3)
SINGULARITIES = {SERIAL: "serial", PARALLEL: "parallel"}

_ROUNDING = 1e-12  # in pure yaw the discriminant touches zero, and does not cross it
_SAMPLES = 91
_BISECTIONS = 30


def jacobian(ratio: float, pose_deg: Array) -> Array:
    """The slopes of q1 and q2 (rows) along yaw, pitch and roll (columns). NaN out of reach."""
    pose = np.moveaxis(np.radians(pose_deg), -1, 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        rows = [np.stack(solve_leg(ratio, side, *pose)[1:], axis=-1) for side in (-1, 1)]
    return np.stack(rows, axis=-2)


def condition(ratio: float, pose_deg: Array) -> Array:
    """The condition number of the Jacobian's yaw and pitch columns, at poses within reach."""
    return np.asarray(np.linalg.cond(jacobian(ratio, pose_deg)[..., :2]))


def first_lock(ratio: float, ends_deg: Array) -> tuple[Array, NDArray[np.int64]]:
    """Turn from straight to each pose: where the way ends, and at which kind of singularity."""
    shares = np.linspace(0, 1, _SAMPLES)
    is_locked = _kind(ratio, ends_deg[..., None, :] * shares[:, None]) != CLEAR
    high = np.where(is_locked.any(axis=-1), shares[is_locked.argmax(axis=-1)], 1.0)[..., None]
    low = high - shares[1]
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        is_clear = (_kind(ratio, ends_deg * middle) == CLEAR)[..., None]
        low, high = np.where(is_clear, middle, low), np.where(is_clear, high, middle)
    return ends_deg * high, _kind(ratio, ends_deg * high)


def edge(
    ratio: float, azimuth_deg: Array, elevation_deg: Array | float
) -> tuple[Array, NDArray[np.int64]]:
    """`first_lock` along directions: azimuth goes from yaw to pitch, elevation towards roll."""
    azimuth, elevation = np.broadcast_arrays(np.radians(azimuth_deg), np.radians(elevation_deg))
    level = np.cos(elevation)
    way = np.stack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)], axis=-1)
    return first_lock(ratio, WIDEST_DEG * way / np.abs(way).max(axis=-1, keepdims=True))


def _kind(ratio: float, pose_deg: Array) -> NDArray[np.int64]:
    pose = np.moveaxis(np.radians(pose_deg), -1, 0)
    dorsal, ventral = (closure(ratio, side, anchor(side, *pose))[2] for side in (-1, 1))
    with np.errstate(invalid="ignore"):
        is_held = np.linalg.det(jacobian(ratio, pose_deg)[..., :2]) < 0  # as it is when straight
    closes = np.minimum(dorsal, ventral) > _ROUNDING
    return np.where(closes, np.where(is_held, CLEAR, PARALLEL), SERIAL)
