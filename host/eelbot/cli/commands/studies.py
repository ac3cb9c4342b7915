"""`eel sweep` simulates a grid of values. `eel tune` searches for the best gait."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import eelbot
from eelbot.common.errors import EelError, InputError

from ..options import File, Options, argument, command, option, switch
from ..output import labelled, on_interrupt, progress, say, warn

if TYPE_CHECKING:
    from eelbot.design.studies.folder import StudyFolder

_MOST_PRINTED = 50
_PRINTED = ("speed_m_s", "steady_electrical_power_w", "cost_of_transport", "tracking_rms_deg")
_TUNED_ROWS = {
    "gait": "{frequency_hz:g} Hz, {amplitude_deg:g} deg, taper {taper:.2f}, "
    "a wave of {wavelength_vertebrae:.1f} vertebrae",
    "swims": "{speed_m_s:.3f} m/s on {steady_electrical_power_w:.1f} W into the motors",
    "motors": "{tracking_rms_deg:.2f} deg rms, and {motor_load:.0%} of the rated current, at worst",
    "scenario": "{scenario}",
    "page": "{page}",
}


@dataclass
class StudyOptions(Options):
    out: File = option("--out DIR", "The study's folder. Default: its own folder in runs/.")
    force: bool = switch("--force", "Start afresh, and replace an earlier study in that folder.")
    workers: int | None = option("--workers N", "Use this many processes. Default: one a core.")
    scheduler: str | None = option("--scheduler ADDRESS", "Run on this Dask cluster.")

    @contextmanager
    def study(self, name: str, key: str, runs: int, *inputs: File) -> Iterator[Any]:
        """Yield the study's folder and its `Runner`. `key` tells one study from another."""
        from eelbot.design.studies.folder import StudyFolder
        from eelbot.design.studies.runner import Runner

        path = self.out or Path("runs", f"{name}_{key}")
        folder = StudyFolder(path, key, self.force, self.inputs(*inputs))
        with resumable(folder, "runs"), progress("Swimming", runs) as show:
            yield folder, Runner(folder, self.workers, self.scheduler, show)


@contextmanager
def resumable(folder: "StudyFolder", steps: str) -> Iterator[None]:
    """Hold the folder, and tell how many `steps` it has already, and how to go on after a kill."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # The workers must end too.
    with on_interrupt(f"the same command goes on from {folder.path}"), folder:
        if folder.finished:
            say(f"going on from {len(folder.finished)} {steps} in {folder.path}")
        yield


@command
def sweep(
    cli: StudyOptions,
    scenario_file: Path = argument("SCENARIO", "The scenario that each run swims."),
    vary: list[str] = option(
        "--vary KEY=LOW:HIGH:COUNT", "Vary a key; KEY=A,B,C lists values. Repeat for a grid.", ...
    ),
) -> None:
    """Swim a scenario over a grid of values, into a CSV and plots.

    KEY is one of a scenario's, such as frequency_hz, or the robot's, such as robot.tail.length_m.
    After a kill, the same command goes on from the runs that had finished.
    """
    from eelbot.design.studies.folder import PAGE, TABLE
    from eelbot.design.studies.grid import Grid, parse_axes
    from eelbot.design.studies.results import best_of, distinct
    from eelbot.design.studies.study import run_sweep, sweep_key

    cli.default_to_robot_beside(scenario_file)
    axes, robot = parse_axes(vary), cli.robot()
    grid = Grid(robot, eelbot.load_scenario(scenario_file, robot), axes)
    name = f"sweep_{scenario_file.stem[:50]}"
    with cli.study(name, sweep_key(grid), len(grid.swims), scenario_file) as (folder, runner):
        rows = run_sweep(grid, scenario_file.stem, runner)
    files = {"csv": str(folder.path / TABLE), "page": str(folder.path / PAGE)}
    best, runs = best_of(rows), distinct(rows, axes)
    if len(runs) < len(rows):
        cause = "their values round to the same step of the robot's frames, or lie beyond a stop"
        warn(f"{len(rows) - len(runs):,} of {len(rows):,} runs repeat another: {cause}")
    lines = []
    if len(runs) <= _MOST_PRINTED:
        lines.append(_table(runs, list(axes), [row["trouble"] for row in runs]))
    lines.append(f"\n{sum(not row['trouble'] for row in runs):,} of {len(runs):,} runs are sound")
    if named := {name.replace("_", " "): row for name, row in best.items() if row}:
        lines.append(_table(list(named.values()), list(axes), list(named)))
    facts = {"runs": len(rows), "resumed": len(folder.finished), "rows": rows, "best": best}
    cli.print(facts | files, *lines, labelled(files, 6))
    if errors := [row["error"] for row in rows if row["error"]]:
        raise EelError(f"{len(errors)} of {len(rows)} runs failed; in the first, {errors[0]}")


@command
def tune(
    cli: StudyOptions,
    speed_m_s: float | None = option(
        "--speed M/S", "Find the gait that holds this speed on the least power. Astern is negative."
    ),
    is_fastest: bool = switch("--fastest", "Find the fastest gait."),
    runs: int | None = option("--runs N", "Try at most this many gaits. Default: 300."),
    seed: int = option("--seed N", "The random seed of the search.", 1),
) -> None:
    """Find the best gait, and write it as a scenario.

    After a kill, the same command goes on from the runs that had finished.
    """
    if is_fastest == (speed_m_s is not None):
        raise InputError("give either --speed or --fastest")

    from eelbot.design.studies.folder import PAGE, TABLE, TUNED
    from eelbot.design.studies.search import DEFAULT_RUNS, Goal
    from eelbot.design.studies.study import run_search, search_key

    goal = Goal(speed_m_s, DEFAULT_RUNS if runs is None else runs, seed)
    robot = cli.robot()
    name = f"tune_{'fastest' if is_fastest else f'{speed_m_s:g}'}"
    with cli.study(name, search_key(robot, goal), goal.runs) as (folder, runner):
        best = run_search(robot, goal, runner)
    files = {"scenario": TUNED, "csv": TABLE, "page": PAGE}
    result = best | {"resumed": len(folder.finished)}
    result |= {key: str(folder.path / name) for key, name in files.items()}
    rows = {label: text.format(**result) for label, text in _TUNED_ROWS.items()}
    cli.print(result, labelled(rows, 10))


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
