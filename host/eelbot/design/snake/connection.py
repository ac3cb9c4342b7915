"""The local connection: how the driven joints' rates move a snake whose wheels cannot slip.

Lengths are in links and angles in radians. A link's twist is the complex number v + i omega / 2,
which is the velocity of its front hinge in its own frame.
"""

import cmath
import itertools
import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eelbot.common.errors import InputError

from ..checks import checked_number

Array = NDArray[np.float64]

FEWEST_LINKS, MOST_LINKS = 3, 100
_ROUNDING = 1e-12


def checked_length_mm(length_mm: object) -> float:
    return checked_number("a link's length", length_mm, 0.001, 100_000, "mm")


def snake_connection(joints_deg: ArrayLike, length_mm: float = 40.0) -> Array:
    """The local connection at one shape, given by all of its joints from the head.

    The two columns are per radian of joint 1 and of joint 2. The rows are link 2's advance in mm,
    its turn in radians, and then the turn of each passive joint. A singular shape raises
    `InputError`.
    """
    length_mm = checked_length_mm(length_mm)
    try:
        joints = np.radians(np.asarray(joints_deg, dtype=np.float64))
    except (TypeError, ValueError):
        raise InputError("the joints must be numbers") from None
    fewest, most = FEWEST_LINKS - 1, MOST_LINKS - 1
    if joints.ndim != 1 or not fewest <= len(joints) <= most or not np.isfinite(joints).all():
        raise InputError(f"the joints must be {fewest} to {most} finite angles")
    first, second = joints[:2]
    if abs(math.sin(first) - math.sin(second) + math.sin(first - second)) < _ROUNDING:
        raise InputError("the shape is singular: joints 1 and 2 are equal, or one is folded back")
    rows = connection(joints.tolist())
    rows[0] *= length_mm
    return rows


def connection(joints: list[float]) -> Array:
    """`snake_connection` for links of length 1, at a shape that is known to be regular."""
    mean, gap = (joints[0] + joints[1]) / 2, (joints[0] - joints[1]) / 2
    columns = []
    for gap_rate in (0.5, -0.5):
        twist = body_twist(mean, gap, 0.5 / math.sin(gap), gap_rate)
        twists = train(twist, joints[1:])
        columns.append([twist.real, 2 * twist.imag, *joint_rates(twists)[1:]])
    return np.array(columns).T


def body_twist(mean: float, gap: float, drive: float, gap_rate: float) -> complex:
    """Link 2's twist, where the driven joints are `mean` + `gap` and `mean` - `gap`.

    `drive` is the rate of `mean` over sin `gap`: the one quotient that is singular where the
    joints are equal, left to the caller, who may know its limit.
    """
    speed = (1 + math.cos(mean) * math.cos(gap)) * drive + math.sin(mean) * gap_rate
    half_turn = math.sin(mean) * math.cos(gap) * drive - math.cos(mean) * gap_rate
    return complex(speed, half_turn) / (4 * math.cos((mean + gap) / 2) * math.cos((mean - gap) / 2))


def train(twist: complex, joints: Iterable[float]) -> list[complex]:
    """The twists of one link and of those that it tows by `joints`."""
    twists = [twist]
    for joint in joints:
        # A rear hinge moves as the front one's mirror image, and is the next link's front hinge.
        twists.append(twists[-1].conjugate() * cmath.rect(1, joint))
    return twists


def joint_rates(twists: list[complex]) -> list[float]:
    return [2 * (ahead - behind).imag for ahead, behind in itertools.pairwise(twists)]
