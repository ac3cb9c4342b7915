"""`eel sweep`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from eelbot.common.errors import EelError

from .messages import warn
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
    from eelbot.design.studies.folder import PAGE, TABLE, StudyFolder
    from eelbot.design.studies.grid import Grid, parse_axes
    from eelbot.design.studies.results import best_of, distinct
    from eelbot.design.studies.study import run_sweep, sweep_key
    from eelbot.model.robot import load_robot
    from eelbot.model.scenario import load_scenario, robot_beside

    robot_file = robot_file or robot_beside(scenario_file)
    axes, robot = parse_axes(vary), load_robot(robot_file)
    grid = Grid(robot, load_scenario(scenario_file, robot), axes)
    key, inputs = sweep_key(grid), filter(None, (scenario_file, robot_file))
    path = out or Path("runs", f"sweep_{scenario_file.stem[:50]}_{key}")
    folder = StudyFolder(path, key, force, inputs)
    with studying(folder, len(grid.swims), workers, scheduler) as setting:
        rows = run_sweep(grid, scenario_file.stem, setting)
    files = {"csv": str(path / TABLE), "page": str(path / PAGE)}
    best, runs = best_of(rows), distinct(rows, axes)
    if len(runs) < len(rows):
        cause = "their values round to the same step of the robot's frames, or lie beyond a stop"
        warn(f"{len(rows) - len(runs):,} of {len(rows):,} runs repeat another: {cause}")
    if as_json:
        facts = {"runs": len(rows), "resumed": len(folder.finished), "rows": rows, "best": best}
        print(json.dumps(facts | files))
    else:
        if len(runs) <= _MOST_PRINTED:
            print(_table(runs, list(axes), [row["trouble"] for row in runs]))
        print(f"\n{sum(not row['trouble'] for row in runs):,} of {len(runs):,} runs are sound")
        if named := {name.replace("_", " "): row for name, row in best.items() if row}:
            print(_table(list(named.values()), list(axes), list(named)))
        print("\n".join(f"{name:6}{file}" for name, file in files.items()))
    if errors := [row["error"] for row in rows if row["error"]]:
        raise EelError(f"{len(errors)} of {len(rows)} runs failed; in the first, {errors[0]}")


def _table(rows: list[dict[str, Any]], keys: list[str], remarks: list[str]) -> str:
    from eelbot.design.studies.results import swum

    widths = [max(len(key), *(len(f"{swum(row, key):.12g}") for row in rows)) for key in keys]
    lines = ["  ".join([*map(str.rjust, keys, widths), *_PRINTED])]
    for row, remark in zip(rows, remarks, strict=True):
        cells = [f"{swum(row, key):{width}.12g}" for key, width in zip(keys, widths, strict=True)]
        cells += [
            "-".rjust(len(k)) if row[k] is None else f"{row[k]:{len(k)}.3f}" for k in _PRINTED
        ]
        lines.append("  ".join([*cells, remark]).rstrip())
    return "\n".join(lines)
