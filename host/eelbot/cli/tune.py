"""`eel tune`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from eelbot.common.errors import InputError

from .options import Json, RobotFile
from .studying import Scheduler, StartAfresh, StudyOut, WorkerCount, studying

_LINES = {
    "gait": "{frequency_hz:g} Hz, {amplitude_deg:g} deg, taper {taper:.2f}, "
    "a wave of {wavelength_vertebrae:.1f} vertebrae",
    "swims": "{speed_m_s:.3f} m/s on {steady_electrical_power_w:.1f} W into the motors",
    "motors": "{tracking_rms_deg:.2f} deg rms, and {motor_load:.0%} of the rated current, at worst",
    "scenario": "{scenario}",
    "page": "{page}",
}


def tune(
    speed_m_s: Annotated[
        float | None,
        typer.Option(
            "--speed", metavar="M/S", help="Hold this on the least power; negative astern."
        ),
    ] = None,
    is_fastest: Annotated[
        bool, typer.Option("--fastest", help="Or swim as fast as it can.")
    ] = False,
    robot_file: RobotFile = None,
    runs: Annotated[
        int | None, typer.Option(metavar="N", help="The most gaits to try; else 300.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Of the search.")] = 1,
    out: StudyOut = None,
    force: StartAfresh = False,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Find the best gait, and write it as a scenario.

    After a kill, the same command goes on from the runs that had finished.
    """
    if is_fastest == (speed_m_s is not None):
        raise InputError("give either --speed or --fastest")

    from eelbot.design.studies.folder import PAGE, TABLE, TUNED, StudyFolder
    from eelbot.design.studies.search import DEFAULT_RUNS, Goal
    from eelbot.design.studies.study import run_search, search_key
    from eelbot.model.robot import load_robot

    goal, robot = (
        Goal(speed_m_s, DEFAULT_RUNS if runs is None else runs, seed),
        load_robot(robot_file),
    )
    key = search_key(robot, goal)
    path = out or Path("runs", f"tune_{'fastest' if is_fastest else f'{speed_m_s:g}'}_{key}")
    folder = StudyFolder(path, key, force, [robot_file] if robot_file else [])
    with studying(folder, goal.runs, workers, scheduler) as setting:
        best = run_search(robot, goal, setting)
    files = {"scenario": TUNED, "csv": TABLE, "page": PAGE}
    result = best | {"resumed": len(folder.finished)} | {k: str(path / n) for k, n in files.items()}
    if as_json:
        print(json.dumps(result))
    else:
        print("\n".join(f"{label:10}{line.format(**result)}" for label, line in _LINES.items()))
