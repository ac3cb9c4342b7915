"""The public functions `sweep` and `tune`."""

import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from eelbot.common.toml_file import Source, as_source
from eelbot.logs.writers.run_folder import named_folder
from eelbot.model.robot import Robot, load_robot
from eelbot.model.scenario import Scenario, load_scenario, robot_beside

from .folder import StudyFolder
from .grid import Grid
from .search import DEFAULT_RUNS, Goal
from .study import StudyOptions, run_search, run_sweep, search_key, sweep_key

_Out = str | os.PathLike[str] | None


def sweep(
    scenario: Scenario | Source,
    vary: Mapping[str, Sequence[float]],
    robot: Robot | Source | None = None,
    *,
    out: _Out = None,
    force: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> list[dict[str, Any]]:
    """Swim the scenario with every combination of the values, and return a row for each.

    With `out`, also write that folder as `eel sweep` does, and go on from the runs that it holds.
    With no robot, it takes the robot.toml beside a scenario file, or else the default robot.
    """
    robot = robot_beside(scenario) if robot is None else robot
    loaded = load_robot(as_source(robot))
    grid = Grid(loaded, load_scenario(as_source(scenario), loaded), vary)
    title = Path(scenario).stem if isinstance(scenario, str | os.PathLike) else "a scenario"
    with _folder(out, sweep_key(grid), force, scenario, robot) as folder:
        return run_sweep(grid, title, StudyOptions(folder, workers, scheduler))


def tune(
    speed_m_s: float | None,
    robot: Robot | Source | None = None,
    *,
    runs: int = DEFAULT_RUNS,
    seed: int = 1,
    out: _Out = None,
    force: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> dict[str, Any]:
    """The gait that holds this speed on the least power, or with None the fastest, and its figures.

    Raises EelError if no gait within the motors' limits does. `out` is as for `sweep`.
    """
    loaded, goal = load_robot(as_source(robot)), Goal(speed_m_s, runs, seed)
    with _folder(out, search_key(loaded, goal), force, robot) as folder:
        return run_search(loaded, goal, StudyOptions(folder, workers, scheduler))


def _folder(
    out: _Out, study: str, force: bool, *sources: object
) -> AbstractContextManager[StudyFolder | None]:
    inputs = [Path(source) for source in sources if isinstance(source, str | os.PathLike)]
    return nullcontext() if out is None else StudyFolder(named_folder(out), study, force, inputs)
