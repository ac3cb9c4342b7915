"""Parse `--vary`, and expand it into a sweep's grid: a robot and a scenario for each point."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from eelbot.common.errors import InputError
from eelbot.common.toml_file import Table, unknown
from eelbot.model.robot import Robot, load_robot
from eelbot.model.robot.varied import number_keys, with_number
from eelbot.model.scenario import Scenario, load_scenario
from eelbot.protocol.sticks import STICKS

from .quantise import as_sent, as_swum
from .swim import Swim

MOST_RUNS = 10_000
_OF_THE_SCENARIO = ("seed", "duration_s")
_ROBOT = "robot."
_FORMS = "write KEY=LOW:HIGH:COUNT or KEY=A,B,C"

Axes = dict[str, list[float]]


def parse_axes(options: Iterable[str]) -> Axes:
    """From the texts of `--vary`."""
    axes: Axes = {}
    for option in options:
        key, equals, values = (part.strip() for part in option.lower().partition("="))
        try:
            if not (key and equals):
                raise ValueError(_FORMS)
            if key in axes:
                raise ValueError("that key is varied twice")
            axes[key] = _spaced(values.split(":")) if ":" in values else _listed(values)
        except ValueError as error:
            raise InputError(f"--vary {option}: {error}") from None
    return axes


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        cause = "write decimals with a point" if "," in text else _FORMS
        raise ValueError(f"{text.strip()!r} is no number; {cause}") from None


def _listed(text: str) -> list[float]:
    return [_number(item) for item in text.rstrip(",").split(",")]


def _spaced(parts: list[str]) -> list[float]:
    if len(parts) != 3:
        raise ValueError(_FORMS)
    low, high, count = map(_number, parts)
    if not math.isfinite(high - low):
        raise ValueError("its ends must be finite")
    if not (count.is_integer() and 2 <= count <= MOST_RUNS):
        raise ValueError(f"the last number counts the values: from 2 to {MOST_RUNS:,}")
    return [float(f"{value:.12g}") for value in np.linspace(low, high, int(count))]


class Grid:
    """Every combination of the values. The constructor checks that each is a valid run."""

    def __init__(
        self, robot: Robot, scenario: Scenario, axes: Mapping[str, Sequence[float]]
    ) -> None:
        self.robot, self.scenario = robot, scenario
        if not (isinstance(axes, Mapping) and axes):
            raise InputError('vary: map at least one key to its values, as in {"taper": [0, 1]}')
        self.axes = {key: _checked(str(key), values) for key, values in axes.items()}
        if (runs := math.prod(map(len, self.axes.values()))) > MOST_RUNS:
            raise InputError(f"vary: the grid has {runs:,} runs; the limit is {MOST_RUNS:,}")
        for end in (min, max):  # Most mistakes show in a corner, so try those first.
            self._swim({key: end(values) for key, values in self.axes.items()})
        combinations = itertools.product(*self.axes.values())
        self.points = [dict(zip(self.axes, values, strict=True)) for values in combinations]
        # Values that are sent alike make the same swim, which is then run only once.
        alike = {key: _first_alike(key, values) for key, values in self.axes.items()}
        self.swims: list[Swim] = []
        self.swum: list[dict[str, float]] = []
        for point in self.points:
            varied, swim = self._swim({key: alike[key][value] for key, value in point.items()})
            self.swims.append(swim)
            sticks = [key for key in point if key in STICKS]
            self.swum.append({f"swum_{key}": as_swum(varied, key, point[key]) for key in sticks})

    def _swim(self, point: Mapping[str, float]) -> tuple[Robot, Swim]:
        robot, scenario = self.robot, _table(self.scenario)
        for key, value in point.items():
            if key in STICKS:
                _set_stick(scenario, key, value)
            elif key in _OF_THE_SCENARIO:
                scenario[key] = value
            else:
                robot = with_number(robot, key.removeprefix(_ROBOT), value)
        try:
            varied = robot if robot is self.robot else load_robot(_table(robot))
            return varied, Swim.of(varied, load_scenario(scenario, varied))
        except InputError as error:
            values = ", ".join(f"{key}={value:g}" for key, value in point.items())
            raise InputError(f"vary {values}: {error}") from None


def _first_alike(key: str, values: list[float]) -> dict[float, float]:
    first: dict[float, float] = {}
    return {v: first.setdefault(as_sent(key, v) if key in STICKS else v, v) for v in values}


def _checked(key: str, values: Sequence[float]) -> list[float]:
    parts = (_ROBOT + name for name in number_keys(int, float, float | None))
    known = (*STICKS, *_OF_THE_SCENARIO, *parts)
    if key not in known:
        near = [name for name in known if name.endswith(f".{key}")]
        others = known if key.startswith(_ROBOT) else (*STICKS, *_OF_THE_SCENARIO, "robot.KEY")
        raise InputError(f"vary {key}: {unknown('key', near[0] if near else key, near or others)}")
    try:
        first = itertools.islice(() if isinstance(values, str) else values, MOST_RUNS + 1)
        # False turns a hold off; as a number it would hold at 0.
        numbers = [math.nan if isinstance(value, bool) else float(value) for value in first]
    except (TypeError, ValueError, OverflowError):
        numbers = []
    if not (1 <= len(numbers) <= MOST_RUNS and all(map(math.isfinite, numbers))):
        raise InputError(f"vary {key}: needs a list of 1 to {MOST_RUNS:,} finite numbers")
    if len(set(numbers)) < len(numbers):
        raise InputError(f"vary {key}: has the same value twice")
    return [int(number) if number.is_integer() else number for number in numbers]


def _table(table: Table) -> dict[str, Any]:
    """A value of the wrong type is kept, for the loader to refuse."""
    return table.model_dump(mode="json", exclude_none=True, warnings=False)


def _set_stick(scenario: dict[str, Any], key: str, value: float) -> None:
    """Set it in each command that gives it a number, or else in the first command."""
    setters = [command for command in scenario["at"] if command.get(key, False) is not False]
    for command in setters:
        command[key] = value
    if not setters and scenario["at"]:
        min(scenario["at"], key=lambda command: command["t_s"])[key] = value
    elif not setters:
        scenario["at"].append({key: value})
