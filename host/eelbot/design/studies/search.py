"""Search the gaits with CMA-ES, for the least power at a speed or for the greatest speed."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from eelbot.common.errors import EelError, InputError
from eelbot.model.robot import Robot
from eelbot.model.scenario import Scenario, load_scenario
from eelbot.protocol.sticks import STICKS

from ..checks import checked_count
from .quantise import as_sent
from .runner import Runner
from .swim import Row, Swim

DEFAULT_RUNS, LEAST_RUNS, MOST_RUNS = 300, 24, 10_000
MOST_TRACKING_DEG = 0.3
MOST_LOAD = 0.8  # A little above this, the head would in time slow the wave to cool the motors.
PROOF_S = 180  # Five times the motors' thermal time constant.
GAIT = ("frequency_hz", "amplitude_deg", "taper", "wavelength_vertebrae")
SLOWEST_M_S, _FASTEST_M_S = 0.05, 3
_SWIM_S = 40
_GENERATIONS = 25
_PROOFS, _PROOFS_AT_ONCE = 8, 2
_FIRST_SPREAD = 0.25
# Power grows about as the cube of speed, so with a steeper penalty a shortfall never pays.
_SHORTFALL_WEIGHT = 5
_EXCESS_WEIGHT = 10  # Nor does passing a limit to make up a shortfall.
_TROUBLE_COST, _WORST_COST = 1, 1e6
_ASTERN_WAVELENGTH = 0.75  # of the cruise's; under a longer wave the tail still drives it ahead

GaitPoint = dict[str, float]


@dataclass
class Goal:
    speed_m_s: float | None  # negative astern; None for as fast as it can
    runs: int = DEFAULT_RUNS
    seed: int = 1

    def __post_init__(self) -> None:
        """The numbers become plain ones, so that a script and the command name a study alike."""
        self.speed_m_s = None if self.speed_m_s is None else _checked_speed(self.speed_m_s)
        self.runs = checked_count("runs", self.runs, LEAST_RUNS, MOST_RUNS)
        self.seed = checked_count("seed", self.seed, 0, 2**32 - 1)

    @property
    def direction(self) -> int:
        return -1 if (self.speed_m_s or 0) < 0 else 1

    @property
    def title(self) -> str:
        return (
            f"The least power for {self.speed_m_s:g} m/s" if self.speed_m_s else "The fastest gait"
        )

    def is_met_by(self, row: Row) -> bool:
        is_fast_enough = self.direction * (row["speed_m_s"] or 0) >= abs(self.speed_m_s or 0)
        return is_within_limits(row) and is_fast_enough

    def cost(self, row: Row) -> float:
        """What the search minimises. In logarithms, it is equally steep for any robot."""
        if row["error"]:
            return _WORST_COST
        speed_m_s = max(self.direction * row["speed_m_s"], 0.001)
        cost = -math.log(speed_m_s)
        if self.speed_m_s is not None:
            shortfall = max(math.log(abs(self.speed_m_s) / speed_m_s), 0)
            power_w = max(row["steady_electrical_power_w"], 0.001)
            cost = math.log(power_w) + _SHORTFALL_WEIGHT * shortfall
        # Without a slope there, the search would not know how to stop going the wrong way.
        cost += max(-self.direction * float(row["speed_m_s"]), 0) / SLOWEST_M_S
        return cost + _EXCESS_WEIGHT * math.log(_excess(row)) + _TROUBLE_COST * _is_troubled(row)


def is_within_limits(row: Row) -> bool:
    return not _is_troubled(row) and _excess(row) == 1


def scenario_for(gait: GaitPoint, duration_s: float = _SWIM_S) -> Scenario:
    return load_scenario({"duration_s": duration_s, "at": [{"action": "arm"} | gait]})


def search(robot: Robot, goal: Goal, runner: Runner) -> list[Row]:
    """Every run that it tried, in order, with its gait. The same goal always asks for the same."""
    from cmaes import CMA  # It takes most of a second, which a sweep need not wait.

    space = _Space(robot, goal)
    start = space.first_guess.copy()
    if goal.speed_m_s:  # Speed grows about as frequency, by a factor that one run tells.
        (probe,) = runner.rows([Swim.of(robot, scenario_for(space.gait(start)))])
        if (speed_m_s := goal.direction * (probe["speed_m_s"] or 0)) >= SLOWEST_M_S:
            start[0] += math.log(abs(goal.speed_m_s) / speed_m_s)
    population = max(LEAST_RUNS // 2, goal.runs // _GENERATIONS)
    strategy = CMA(
        np.clip(start, *space.bounds.T),
        _FIRST_SPREAD,
        space.bounds,
        seed=goal.seed,
        population_size=population,
    )
    tried: list[Row] = []
    while len(tried) + population <= goal.runs and not strategy.should_stop():
        points = [strategy.ask() for _ in range(population)]
        gaits = [space.gait(point) for point in points]
        rows = runner.rows([Swim.of(robot, scenario_for(gait)) for gait in gaits])
        strategy.tell([(point, goal.cost(row)) for point, row in zip(points, rows, strict=True)])
        tried += [gait | row for gait, row in zip(gaits, rows, strict=True)]
    return tried


def proven_best(robot: Robot, goal: Goal, tried: list[Row], runner: Runner) -> Row:
    """The best run whose gait also lasts until the motors are as warm as they will get."""
    distinct = {tuple(row[key] for key in GAIT): row for row in tried if goal.is_met_by(row)}
    ranked = sorted(distinct.values(), key=goal.cost)
    # Neighbours in rank are alike and would fail alike, so each step goes further down.
    finalists = [ranked[at] for n in range(_PROOFS) if (at := 2**n - 1) < len(ranked)]
    for at in range(0, len(finalists), _PROOFS_AT_ONCE):
        rows: list[Row] = finalists[at : at + _PROOFS_AT_ONCE]
        scenarios = [scenario_for({key: row[key] for key in GAIT}, PROOF_S) for row in rows]
        proofs = runner.rows([Swim.of(robot, scenario) for scenario in scenarios])
        for row, proof in zip(rows, proofs, strict=True):
            if not _is_troubled(proof):
                return row
    raise EelError(_why_none(goal, tried, bool(ranked)))


def _checked_speed(speed_m_s: object) -> float:
    if not (isinstance(speed_m_s, Real) and SLOWEST_M_S <= abs(float(speed_m_s)) <= _FASTEST_M_S):
        span = f"{SLOWEST_M_S} to {_FASTEST_M_S} m/s, or as much astern"
        raise InputError(f"speed must be from {span}, not {speed_m_s!r}")
    return float(speed_m_s)


def _why_none(goal: Goal, tried: list[Row], was_met: bool) -> str:
    if was_met:
        return f"the best gaits ran into a fault or a warning within {PROOF_S} s"
    speeds = [goal.direction * row["speed_m_s"] for row in tried if is_within_limits(row)]
    if not speeds or goal.speed_m_s is None:
        return f"none of {len(tried)} runs kept within the motors' limits"
    found = f"the fastest of {len(tried)} runs made {goal.direction * max(speeds):.2f} m/s"
    if max(speeds) <= 0:
        found = f"none of {len(tried)} runs went {'astern' if goal.direction < 0 else 'ahead'}"
    return f"no gait holds {goal.speed_m_s:g} m/s within the motors' limits; {found}"


def _is_troubled(row: Row) -> bool:
    return bool(row["error"] or row["faults"] or row["warnings"] or row["final_state"] != "armed")


def _excess(row: Row) -> float:
    """How many times its limit the worse of tracking and load is, or 1 if both are within."""
    shares = row["tracking_rms_deg"] / MOST_TRACKING_DEG, (row["motor_load"] or 0) / MOST_LOAD
    return float(max(1, *shares))


class _Space:
    """The search space: the taper, and the logarithms of the other three, for even steps."""

    def __init__(self, robot: Robot, goal: Goal) -> None:
        self._direction = goal.direction
        top_hz, most_deg = (STICKS[key].span[1] for key in ("frequency_hz", "amplitude_deg"))
        shortest, longest = STICKS["wavelength_vertebrae"].span
        most_deg = min(robot.wrist.yaw_stop_deg - 1, most_deg)
        low, high = (0.05, 1, 0, shortest), (top_hz, most_deg, 1, longest / 2)
        self.bounds = np.column_stack([_point(*low), _point(*high)])
        share = _ASTERN_WAVELENGTH if goal.direction < 0 else 1
        cruise = _point(0.5, 14, 0.4, share * min(max(robot.vertebrae, 6), 12))
        self.first_guess = np.clip(cruise, *self.bounds.T)

    def gait(self, point: NDArray[np.float64]) -> GaitPoint:
        """The gait at a point, rounded to the steps that the broadcast can carry."""
        frequency_hz, amplitude_deg, _, wavelength = np.exp(point).tolist()
        values = (
            self._direction * as_sent("frequency_hz", frequency_hz),
            as_sent("amplitude_deg", amplitude_deg),
            as_sent("taper", float(point[2])),
            math.ceil(1e4 * as_sent("wavelength_vertebrae", wavelength)) / 1e4,
        )
        return {key: round(value, 4) for key, value in zip(GAIT, values, strict=True)}


def _point(
    frequency_hz: float, amplitude_deg: float, taper: float, wavelength: float
) -> NDArray[np.float64]:
    return np.array([math.log(frequency_hz), math.log(amplitude_deg), taper, math.log(wavelength)])
