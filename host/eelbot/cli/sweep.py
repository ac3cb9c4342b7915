"""`eel sweep`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import EelError
from .options import Json, RobotFile
from .studying import Scheduler, StartAfresh, StudyOut, WorkerCount, studying

_MOST_PRINTED = 50
_PRINTED = ("speed_m_s", "steady_electrical_power_w", "cost_of_transport", "tracking_rms_deg")


def sweep(
    scenario_file: Annotated[Path, typer.Argument(metavar="SCENARIO", help="What each run swims.")],
    vary: Annotated[
        list[str],
        typer.Option(metavar="KEY=LOW:HIGH:COUNT", help="Or KEY=A,B,C. Repeat it for a grid."),
    ],
    robot_file: RobotFile = None,
    out: StudyOut = None,
    force: StartAfresh = False,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Swim a scenario over a grid of values, into a CSV and plots.

    KEY is one of a scenario's, such as frequency_hz, or the robot's, such as robot.tail.length_m.
    After a kill, the same command goes on from the runs that had finished.
    """
    from ..design.studies.folder import PAGE, TABLE, StudyFolder
    from ..design.studies.grid import Grid, parse_axes
    from ..design.studies.study import run_sweep, sweep_key
    from ..robot import load_robot
    from ..scenario import load_scenario, robot_beside

    robot_file = robot_file or robot_beside(scenario_file)
    axes, robot = parse_axes(vary), load_robot(robot_file)
    grid = Grid(robot, load_scenario(scenario_file, robot), axes)
    key, inputs = sweep_key(grid), filter(None, (scenario_file, robot_file))
    path = out or Path("runs", f"sweep_{scenario_file.stem[:50]}_{key}")
    folder = StudyFolder(path, key, force, inputs)
    with studying(folder, len(grid.swims), workers, scheduler) as setting:
        rows = run_sweep(grid, scenario_file.stem, setting)
    files = {"csv": str(path / TABLE), "page": str(path / PAGE)}
    if as_json:
        print(
            json.dumps({"runs": len(rows), "resumed": len(folder.finished), "rows": rows} | files)
        )
    else:
        print(_table(rows, list(axes)) if len(rows) <= _MOST_PRINTED else f"{len(rows):,} runs")
        print("\n".join(f"{name:6}{file}" for name, file in files.items()))
    if errors := [row["error"] for row in rows if row["error"]]:
        raise EelError(f"{len(errors)} of {len(rows)} runs failed; in the first, {errors[0]}")


def _table(rows: list[dict[str, Any]], keys: list[str]) -> str:
    lines = ["  ".join([*keys, *_PRINTED])]
    for row in rows:
        cells = [f"{row[key]:>{len(key)}.6g}" for key in keys]
        cells += [
            "-".rjust(len(k)) if row[k] is None else f"{row[k]:{len(k)}.3f}" for k in _PRINTED
        ]
        cells += filter(None, (row[key] for key in ("faults", "warnings", "refusals", "error")))
        lines.append("  ".join(cells))
    return "\n".join(lines)
