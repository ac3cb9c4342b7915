"""Run a whole sweep or gait search, and write its table, its page and its tuned scenario."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from typing import Any

import tomli_w

from eelbot.common.toml_file import Table
from eelbot.model.robot import Robot

from . import page
from .folder import PAGE, ROBOT, SCENARIO, TUNED, StudyFolder, study_key
from .grid import Grid
from .results import trouble_of
from .runner import Runner
from .search import GAIT, MOST_TRACKING_DEG, Goal, proven_best, scenario_for, search
from .swim import Row, Swim
from .workers import workers


@dataclass(frozen=True)
class StudyOptions:
    """Where a study runs, and where its results are kept. `show` is told how many runs are done."""

    folder: StudyFolder | None = None
    workers: int | None = None
    scheduler: str | None = None
    show: Callable[[float], None] = lambda done: None


def sweep_key(grid: Grid) -> str:
    return study_key(Swim.of(grid.robot, grid.scenario).key, grid.axes)


def search_key(robot: Robot, goal: Goal) -> str:
    return study_key(Swim.of(robot, scenario_for({})).key, astuple(goal))


def run_sweep(grid: Grid, title: str, options: StudyOptions) -> list[Row]:
    with _runner(options, {ROBOT: grid.robot, SCENARIO: grid.scenario}) as runner:
        results = runner.rows(grid.swims)
    rows = [
        point | result | {"trouble": trouble_of(result)} | swum
        for point, result, swum in zip(grid.points, results, grid.swum, strict=True)
    ]
    if options.folder:
        options.folder.write_table(rows)
        options.folder.write(PAGE, page.sweep_page(title, grid.axes, rows))
        options.folder.finish()
    return rows


def run_search(robot: Robot, goal: Goal, options: StudyOptions) -> Row:
    """The best run, with its gait. If there is none, the folder still shows what was tried."""
    best, folder = None, options.folder
    with _runner(options, {ROBOT: robot}) as runner:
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


@contextmanager
def _runner(options: StudyOptions, inputs: Mapping[str, Table]) -> Iterator[Runner]:
    with workers(options.workers, options.scheduler) as pool:
        if options.folder:
            options.folder.begin(inputs)
        yield Runner(pool, options.folder, options.show)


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
