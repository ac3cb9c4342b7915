"""Dead reckoning. The head senses only its speed along its own axis; the body gives the rest.

A slender body slips sideways much less than its head wags. So the head's unsensed velocity, to
starboard and down, is taken to be the one that makes all the links together slip least.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..report.trace import Series
from ..robot import Robot
from .series import STEP_S

_X, _Y, _Z = range(3)


class Track(NamedTuple):
    north_east_m: Series  # (T, 2) of the head; after a gap it goes on from where it stopped
    speed_m_s: Series  # (T,) of the mass centre along the body


def reckon(
    robot: Robot, attitude_deg: Series, head_m_s: Series, joints_deg: Iterable[Series]
) -> Track:
    """All on one grid, with a (T, 3) array for each joint. Links behind an unknown joint, and the
    tail, are left out."""
    steps = len(head_m_s) - 1
    roll, pitch, heading = attitude_deg.T
    head = _turn(_Z, heading) @ _turn(_Y, pitch) @ _turn(_X, roll)
    head_axes = (head[1:] + head[:-1]) / 2

    # Sums over the links, each weighted by its mass. Velocities are relative to the head's.
    mass_kg, axis, momentum = np.zeros(steps), np.zeros((steps, 3)), np.zeros((steps, 3))
    resistance, slip = np.zeros((steps, 3, 3)), np.zeros((steps, 3))
    for link_kg, centre_m, forward in _links(robot, head, joints_deg):
        velocity = np.diff(centre_m, axis=0) / STEP_S
        kg = np.where(np.isfinite(velocity).all(axis=1), link_kg, 0)
        velocity, along = np.nan_to_num(velocity), np.nan_to_num(forward[1:] + forward[:-1]) / 2
        across = kg[:, None, None] * (np.eye(3) - along[:, :, None] * along[:, None, :])
        mass_kg += kg
        axis += kg[:, None] * along
        momentum += kg[:, None] * velocity
        resistance += across
        slip += _apply(across, velocity)

    sensed = head_axes[:, :, _X] * (head_m_s[1:, None] + head_m_s[:-1, None]) / 2
    known = np.isfinite(sensed).all(axis=1)
    sideways = head_axes[known][:, :, _Y:]
    onto = sideways.transpose(0, 2, 1)
    push = _apply(onto, (_apply(resistance, sensed) + slip)[known])
    unsensed = np.linalg.solve(onto @ resistance[known] @ sideways, -push[..., None])[..., 0]
    velocity = sensed.copy()
    velocity[known] += _apply(sideways, unsensed)

    with np.errstate(invalid="ignore", divide="ignore"):
        centre_m_s = velocity + momentum / mass_kg[:, None]
        speed_m_s = (centre_m_s * axis).sum(axis=1) / np.linalg.norm(axis, axis=1)
    moved_m = np.nancumsum(np.pad(velocity[:, :_Z], ((1, 0), (0, 0))), axis=0) * STEP_S
    moved_m[~(np.append(known, False) | np.append(False, known))] = np.nan
    return Track(moved_m, np.append(speed_m_s[:1] if steps else np.nan, speed_m_s))


def _links(
    robot: Robot, frame: Series, joints_deg: Iterable[Series]
) -> Iterator[tuple[float, Series, Series]]:
    """Each link's mass, its middle as seen from the head's, and its forward axis."""
    yield robot.head.mass_kg, 0 * frame[:, :, _X], frame[:, :, _X]
    joint_m = -robot.head.length_m / 2 * frame[:, :, _X]
    for joint_deg in joints_deg:
        # A joint's angles give the front link seen from the rear one, so going tailward undoes them.
        yaw, pitch, roll = joint_deg.T
        frame = frame @ _turn(_Z, -yaw) @ _turn(_Y, -pitch) @ _turn(_X, -roll)
        length_m = robot.vertebra.length_m * frame[:, :, _X]
        yield robot.vertebra.mass_kg, joint_m - length_m / 2, frame[:, :, _X]
        joint_m = joint_m - length_m


def _turn(axis: int, angle_deg: Series) -> Series:
    angle_rad, a, b = np.radians(angle_deg), (axis + 1) % 3, (axis + 2) % 3
    matrix = np.zeros((len(angle_rad), 3, 3))
    matrix[:, axis, axis] = 1
    matrix[:, a, a] = matrix[:, b, b] = np.cos(angle_rad)
    matrix[:, b, a] = np.sin(angle_rad)
    matrix[:, a, b] = -matrix[:, b, a]
    return matrix


def _apply(matrices: Series, vectors: Series) -> Series:
    return np.asarray(np.einsum("tij,tj->ti", matrices, vectors))
