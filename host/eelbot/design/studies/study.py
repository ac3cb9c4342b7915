"""Run a whole sweep or gait search, and write its table, its page and its tuned scenario.

`sweep` and `tune` are the public functions. The commands call `run_sweep` and `run_search`.
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import astuple
from pathlib import Path
from typing import Any

import tomli_w

from eelbot.common.toml_file import Source, as_source
from eelbot.logs.writers.run_folder import named_folder
from eelbot.model.robot import Robot, load_robot
from eelbot.model.scenario import Scenario, load_both

from . import page
from .folder import PAGE, ROBOT, SCENARIO, TUNED, StudyFolder, study_key
from .grid import Grid
from .results import trouble_of
from .runner import Runner
from .search import DEFAULT_RUNS, GAIT, MOST_TRACKING_DEG, Goal, proven_best, scenario_for, search
from .swim import Row, Swim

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
    loaded_robot, loaded_scenario, inputs = load_both(scenario, robot)
    grid = Grid(loaded_robot, loaded_scenario, vary)
    title = Path(scenario).stem if isinstance(scenario, str | os.PathLike) else "a scenario"
    with _folder(out, sweep_key(grid), force, *inputs) as folder:
        return run_sweep(grid, title, Runner(folder, workers, scheduler))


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
        return run_search(loaded, goal, Runner(folder, workers, scheduler))


def _folder(
    out: _Out, study: str, force: bool, *sources: object
) -> AbstractContextManager[StudyFolder | None]:
    inputs = [Path(source) for source in sources if isinstance(source, str | os.PathLike)]
    return nullcontext() if out is None else StudyFolder(named_folder(out), study, force, inputs)


def sweep_key(grid: Grid) -> str:
    return study_key(Swim.of(grid.robot, grid.scenario).key, grid.axes)


def search_key(robot: Robot, goal: Goal) -> str:
    return study_key(Swim.of(robot, scenario_for({})).key, astuple(goal))


def run_sweep(grid: Grid, title: str, runner: Runner) -> list[Row]:
    with runner.started({ROBOT: grid.robot, SCENARIO: grid.scenario}):
        results = runner.rows(grid.swims)
    rows = [
        point | result | {"trouble": trouble_of(result)} | swum
        for point, result, swum in zip(grid.points, results, grid.swum, strict=True)
    ]
    if runner.folder:
        runner.folder.write_table(rows)
        runner.folder.write(PAGE, page.sweep_page(title, grid.axes, rows))
        runner.folder.finish()
    return rows


def run_search(robot: Robot, goal: Goal, runner: Runner) -> Row:
    """The best run, with its gait. If there is none, the folder still shows what was tried."""
    best, folder = None, runner.folder
    with runner.started({ROBOT: robot}):
        tried = search(robot, goal, runner)
        try:
            best = proven_best(robot, goal, tried, runner)
        finally:
            if folder:
                folder.write_table(tried)
                folder.write(PAGE, page.search_page(goal, GAIT, tried, best))
    if folder:
        folder.write(TUNED, _tuned_scenario(goal, best))
        folder.finish()
    return best


def _tuned_scenario(goal: Goal, best: Row) -> bytes:
    scenario = scenario_for({key: best[key] for key in GAIT})
    speeds_m_s = sorted(round(share * best["speed_m_s"], 3) for share in (0.9, 1.1))
    expect = {"speed_m_s": speeds_m_s, "tracking_rms_deg": [0, MOST_TRACKING_DEG], "warnings": []}
    found = f"{best['speed_m_s']:.3f} m/s on {best['steady_electrical_power_w']:.1f} W"
    command: dict[str, Any] = scenario.at[0].model_dump(exclude_none=True)
    parts = [
        f"# {goal.title}: {found} in simulation, with the robot.toml beside this file.\n"
        + tomli_w.dumps({"format": scenario.format, "duration_s": scenario.duration_s}),
        "[[at]]\n" + tomli_w.dumps(command),
        tomli_w.dumps({"expect": expect | {"final_state": "armed"}}),
    ]
    return "\n".join(parts).encode()
