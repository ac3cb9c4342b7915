"""The recursive rules that place each rod of the Tetra, Ball and Dill fractals on its parent."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from eelbot.common.errors import InputError

# Inferred: these make five links equal to the one that they replace, skew included.
_TETRA_SKEW_DEG = math.degrees(math.acos(1 / 3))
_TETRA_FOLDS_DEG = {1: 60.0, 2: -120.0, 3: -120.0, 4: 60.0}
# Assumed, like all below. With these the chain of 729 links winds into a hollow ball.
_BALL_SKEW_DEG = 20.0
_BALL_FOLDS_DEG = (70.0, -70.0)
_DILL_SKEW_DEG = 137.5  # the golden angle, so that no branch stands over another
_DILL_FOLD_DEG = 35.0
_DILL_GROWTH = 1.3  # of each lengthening over the one before


@dataclass(frozen=True)
class Rod:
    """A link along its own x axis. From its parent's frame: Tx(along) Rx(skew) Rz(fold)."""

    length: float
    parent: int = -1
    along: float = 0.0
    skew_deg: float = 0.0
    fold_deg: float = 0.0


def tetra(level: int) -> list[Rod]:
    """Each level takes the middle third of every link over a regular tetrahedron."""
    length = 1 / 3**level
    rods = [Rod(length)]
    for joint in range(1, 5**level):
        parent = joint - 1
        skew_deg = _TETRA_SKEW_DEG * (-1) ** _digits(parent, 5).count(2)
        rods.append(Rod(length, parent, length, skew_deg, _TETRA_FOLDS_DEG[_lowest(joint, 5)]))
    return rods


def ball(
    level: int, skew_deg: float = _BALL_SKEW_DEG, folds_deg: tuple[float, float] = _BALL_FOLDS_DEG
) -> list[Rod]:
    """Each level joins three copies of the last, with one fold and then the other."""
    joints = range(1, 3**level)
    return [Rod(1), *(Rod(1, j - 1, 1, skew_deg, folds_deg[_lowest(j, 3) - 1]) for j in joints)]


def dill(level: int) -> list[Rod]:
    """Each level lengthens the stem at its foot, and hangs a copy of the last where that was."""
    rods = [Rod(1)]
    for step in range(1, level):
        (stem, *rest), added = rods, _DILL_GROWTH**step
        raised = [replace(r, along=r.along + added) if r.parent == 0 else r for r in rest]
        branch = Rod(stem.length, 0, added, (step - 1) * _DILL_SKEW_DEG, _DILL_FOLD_DEG)
        twigs = [replace(rod, parent=rod.parent + len(rods)) for rod in rest]
        rods = [Rod(stem.length + added), *raised, branch, *twigs]
    return rods


@dataclass(frozen=True)
class Rule:
    rods: Callable[[int], list[Rod]]
    levels: range  # up to about 20,000 links
    usual_level: int
    assumed: str


RULES = {
    "tetra": Rule(
        tetra, range(7), 4, "the skew and the folds (inferred from closure), masses and radii"
    ),
    "ball": Rule(ball, range(10), 6, "the skew, both folds, masses and radii"),
    "dill": Rule(dill, range(1, 16), 11, "the skew, the fold, lengths, masses and radii"),
}


def checked(name: str, level: int | None) -> tuple[str, int]:
    """The rule's own name, and the level to build."""
    key = str(name).strip().lower()
    if key not in RULES:
        raise InputError(f"{name!r}: no such fractal; choose from {', '.join(RULES)}")
    levels = RULES[key].levels
    if level is None:
        return key, RULES[key].usual_level
    if isinstance(level, bool) or level not in levels:
        cause = f"must be a whole number from {levels[0]} to {levels[-1]}, not {level!r}"
        raise InputError(f"the level of {key} {cause}")
    return key, int(level)


def _digits(number: int, base: int) -> list[int]:
    """The lowest first."""
    return [number % base, *_digits(number // base, base)] if number else []


def _lowest(number: int, base: int) -> int:
    """Its lowest digit that is not zero."""
    return next(digit for digit in _digits(number, base) if digit)
