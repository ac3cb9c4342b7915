"""Integrate the wheeled snake's motion under a gait, to get its track and its figures."""

import cmath
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import solve_ivp

from eelbot.common.errors import EelError, InputError

from ..checks import checked_count
from .connection import FEWEST_LINKS, MOST_LINKS, Array, checked_length_mm, joint_rates, train
from .gait import SnakeGait

SAMPLES = 120  # per period
_MOST_TRAVEL = 1000  # link lengths; the integrator's work grows with the distance
_MOST_PERIODS = 100
_JACKKNIFE_DEG = 150
_TOLERANCE = 1e-11


@dataclass(frozen=True)
class SnakeTrack:
    """The result of `snake_track`. The arrays have one row for each of `t_deg`."""

    summary: dict[str, Any]
    """What `eel snake --json` prints; docs/guides/snake.md describes the keys."""
    t_deg: Array = field(repr=False)
    """The gait's phase: 360 is one period."""
    joints_deg: Array = field(repr=False)
    """Every joint from the head: two driven, then the passive ones."""
    headings_deg: Array = field(repr=False)
    """Every link's heading."""
    wheels_mm: Array = field(repr=False)
    """Every link's centre, with x and y along the last axis."""


def snake_track(
    links: int = 5,
    length_mm: float = 40.0,
    *,
    amplitude_deg: ArrayLike = (40, -40),
    offset_deg: ArrayLike = (0, 0),
    phase_deg: ArrayLike = (0, 25),
    periods: int = 1,
    progress: Callable[[float], None] = lambda share: None,
) -> SnakeTrack:
    """Drive joints 1 and 2 by offset + amplitude sin(t + phase), each a pair of angles.

    Link 2 starts at the origin along x, and the passive joints start straight. A gait that meets
    a true singularity raises `InputError`. `progress` is told the share that is done.
    """
    links = checked_count("links", links, FEWEST_LINKS, MOST_LINKS)
    periods = checked_count("periods", periods, 1, _MOST_PERIODS)
    length_mm = checked_length_mm(length_mm)
    gait = SnakeGait(amplitude_deg, offset_deg, phase_deg)
    _refuse_long_travel(gait, periods)

    def rates(t: float, state: Array) -> list[float]:
        progress(t / (periods * math.tau))
        return _rates(gait, t, state)

    t = np.linspace(0, periods * math.tau, periods * SAMPLES + 1)
    states = _integrate(rates, np.zeros(links + 2), t)
    x, y, heading, path, mass_path, *passive = states
    driven = [[joint.at(one) for one in t] for joint in gait.joints]
    joints = np.column_stack([*driven, *passive])
    bends = np.cumsum(np.column_stack([0 * t, joints]), axis=1)
    headings = heading[:, None] + bends[:, 1:2] - bends
    wheels_mm = length_mm * _wheels(x + 1j * y, headings)
    summary = {
        "links": links,
        "length_mm": length_mm,
        "periods": periods,
        "path_mm": length_mm * float(path[SAMPLES]),
        "displacement_mm": length_mm * math.hypot(x[SAMPLES], y[SAMPLES]),
        "turn_deg": math.degrees(heading[SAMPLES]),
        "mass_centre_path_mm": length_mm * float(mass_path[-1] - mass_path[-1 - SAMPLES]),
        "passive_peak_deg": math.degrees(np.abs(joints[:, 2:]).max(initial=0)),
        "crosses_singularity": gait.crosses,
        "x_mm": length_mm * float(x[-1]),
        "y_mm": length_mm * float(y[-1]),
        "heading_deg": math.degrees(heading[-1]),
        "joints_deg": np.degrees(joints[-1]).tolist(),
    }
    xy_mm = np.stack([wheels_mm.real, wheels_mm.imag], axis=-1)
    return SnakeTrack(summary, np.degrees(t), np.degrees(joints), np.degrees(headings), xy_mm)


def _rates(gait: SnakeGait, t: float, state: Array) -> list[float]:
    """The state is link 2's x, y, heading and path, the mass centre's path, the passive joints."""
    first, second = (joint.at(t) for joint in gait.joints)
    twist, joints = gait.twist(t), [second, *state[5:].tolist()]
    twists = train(twist, joints)
    velocity = cmath.rect(twist.real, state[2])
    # The links' velocities are summed in link 2's frame. Link 1 is turned by the first joint.
    total = cmath.rect((twist * cmath.rect(1, -first)).real, first) + twist.real
    heading = 0.0
    for towed, joint in zip(twists[1:], joints, strict=True):
        heading -= joint
        total += cmath.rect(towed.real, heading)
    speeds = abs(twist.real), abs(total) / (len(twists) + 1)
    return [velocity.real, velocity.imag, 2 * twist.imag, *speeds, *joint_rates(twists)[1:]]


def _wheels(second: Any, headings: Array) -> Any:
    """Every link's centre as x + iy, from that of link 2."""
    along = np.exp(1j * headings)
    centres = along / 2 - np.cumsum(along, axis=1)
    return centres - centres[:, 1:2] + second[:, None]


def _refuse_long_travel(gait: SnakeGait, periods: int) -> None:
    period = np.array([0, math.tau])
    travel = _integrate(lambda t, _: [abs(gait.twist(t))], np.zeros(1), period)[0, -1]
    if periods * travel > _MOST_TRAVEL:
        raise InputError(
            f"the joints would travel {periods * travel:,.0f} link lengths, and the limit is "
            f"{_MOST_TRAVEL:,}; take fewer periods, or a gait further from the singularity"
        )


def _integrate(rates: Callable[[float, Any], list[float]], start: Array, t: Array) -> Array:
    solution = solve_ivp(rates, (0, t[-1]), start, "DOP853", t, rtol=_TOLERANCE, atol=_TOLERANCE)
    if not solution.success:
        raise EelError(f"the gait could not be integrated: {solution.message}")
    return np.asarray(solution.y, dtype=np.float64)


def summary_rows(summary: Mapping[str, Any]) -> dict[str, str]:
    """The figures as text, for the terminal and the page."""
    lines = {
        "snake": "{links} links of {length_mm:g} mm".format(**summary),
        "path": "{path_mm:,.2f} mm per period".format(**summary),
        "displacement": "{displacement_mm:,.2f} mm per period".format(**summary),
        "turn": "{turn_deg:z.2f} degrees per period".format(**summary),
        "singularity": "removable, stepped over" if summary["crosses_singularity"] else "not met",
    }
    if summary["links"] > 3:
        peak_deg = summary["passive_peak_deg"]
        remark = ": they jackknife" if peak_deg > _JACKKNIFE_DEG else ""
        lines["trailers"] = f"bend up to {peak_deg:.0f} degrees{remark}"
    return lines
