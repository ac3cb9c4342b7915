"""The public function `eelbot.fit`, and the `Fit` that it returns."""

import math
import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from eelbot.common.errors import EelError, InputError
from eelbot.common.toml_file import Source
from eelbot.compiler.source import source_digest
from eelbot.logs.writers.run_folder import named_folder
from eelbot.model.robot import Robot
from eelbot.model.robot.pins import robot_files
from eelbot.model.robot.settings import file_digest
from eelbot.sim.cache import simulator_digest

from ..studies.folder import PAGE, ROBOT, StudyFolder, study_key
from ..studies.workers import workers as started_workers
from .bumps import bumped_s, is_bumped
from .dive import is_held_out
from .estimate import rounded
from .fitting import Fitting, Outcome, Round
from .page import fit_page
from .robot_file import fitted_text, robot_in
from .sources import PathName, Sources

_FORMAT = 1
_ROUND = ("x", "is_settled")
_TRIFLE = 0.03  # of a quantity's size. To halve an error that is this small gains little.
_LEAST_GAIN = 0.15  # of the errors on held-out data: the sum of the logarithms of their ratios


@dataclass(frozen=True)
class Fit:
    """The result of `fit`. docs/guides/fit.md describes the summary's keys."""

    robot: Robot
    summary: dict[str, Any]
    """As `eel fit --json` prints it."""
    folder: Path | None


def fit(
    logs: PathName | Sequence[PathName],
    robot: Robot | Source | None = None,
    *,
    track: PathName | None = None,
    out: PathName | None = None,
    force: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Fit:
    """Fit a robot to run folders or bare logs. It starts from the first run's own robot file.

    With `out`, also write that folder as `eel fit` does, and go on from what it holds. Raises
    `EelError` if the fitted robot predicts the logs no better than the given one.
    """
    sources = Sources([logs] if isinstance(logs, str | os.PathLike) else logs, robot, track)
    with nullcontext() if out is None else fit_folder(named_folder(out), sources, force) as folder:
        return run_fit(sources, folder, workers, scheduler, lambda rounds: None)


def fit_key(sources: Sources) -> str:
    code = source_digest([Path(__file__).parent], simulator_digest())
    return study_key(code, str(file_digest(sources.robot)), sources.digests, sources.scales)


def fit_folder(path: Path, sources: Sources, force: bool) -> StudyFolder:
    if Path(os.path.realpath(path / ROBOT)) in map(Path.resolve, sources.paths):
        raise InputError(f"{path / ROBOT}: the fit starts from this file; choose another folder")
    return StudyFolder(path, fit_key(sources), force, sources.paths, _ROUND)


def run_fit(
    sources: Sources,
    folder: StudyFolder | None,
    workers: int | None,
    scheduler: str | None,
    show: Callable[[int], None],
) -> Fit:
    """`show` is told how many rounds are done. A fit that fails leaves no file."""
    done = list(folder.finished.values()) if folder else []

    def note(latest: Round) -> None:
        done.append(latest)
        if folder:
            folder.add(f"round {len(done)}", latest)
        show(len(done))

    with started_workers(workers, scheduler) as pool:
        fitting = Fitting(sources, pool)
        if folder:
            folder.begin({})
        try:
            outcome = fitting.search(done.copy(), note)
        except InputError:
            if folder:
                folder.discard()
            raise
    summary = _summary(sources, outcome)
    if _gain(outcome, summary["errors"]) < _LEAST_GAIN:
        if folder:
            folder.discard()
        raise _no_better(sources.names, summary["errors"])
    files = robot_files(
        outcome.robot, lambda one: fitted_text(sources.robot, one, sources.robot_file)
    )
    robot = robot_in(files[ROBOT].decode(), sources.robot)
    if folder:
        for name, content in (files | {PAGE: fit_page(outcome, summary)}).items():
            folder.write(name, content)
        folder.finish()
    return Fit(robot, summary, folder.path if folder else None)


def _summary(sources: Sources, outcome: Outcome) -> dict[str, Any]:
    values = {
        key: {
            k: rounded(v) + 0.0 if k != "would_tell" else v or None for k, v in asdict(one).items()
        }
        for key, one in outcome.estimates.items()
    }
    errors = {}
    for name, channel in outcome.after.items():
        is_judged = is_held_out(channel.rows) & ~is_bumped(channel.rows, outcome.bumps)
        before, after = (one.rms_error(is_judged) for one in (outcome.before[name], channel))
        if before > 0 and after > 0:
            errors[name] = {"before": rounded(before), "after": rounded(after)}
    return {
        "format": _FORMAT,
        "logs": sources.names,
        "swum_s": round(float(sources.dive.swum_s), 1),
        "used_s": round(sources.dive.used_s, 1),
        "bumped_s": round(bumped_s(sources.dive, outcome.bumps), 1),
        "values": values,
        "left_alone": [key for key, one in outcome.estimates.items() if one.would_tell],
        "errors": errors,
        "track": outcome.track,
    }


def _gain(outcome: Outcome, errors: dict[str, dict[str, float]]) -> float:
    gain = 0.0
    for name, error in errors.items():
        logged = outcome.after[name].logged
        size = logged.std() if name == "battery_v" else math.sqrt((logged**2).mean())
        before, after = (math.hypot(error[when], _TRIFLE * size) for when in ("before", "after"))
        gain += math.log(before / after)
    return gain


def _no_better(names: Sequence[str], errors: dict[str, dict[str, float]]) -> EelError:
    told = ", ".join(
        f"{key} {one['before']:.2g} to {one['after']:.2g}" for key, one in errors.items()
    )
    return EelError(
        f"{', '.join(names)}: the fitted robot is no better than the given one, so "
        f"nothing is written; on the data that was not fitted, the errors went: {told}"
    )
