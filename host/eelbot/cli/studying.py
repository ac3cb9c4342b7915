"""What `eel sweep` and `eel tune` share."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .messages import say
from .options import INTERRUPTED
from .progress import progress

if TYPE_CHECKING:
    from eelbot.design.studies.folder import StudyFolder
    from eelbot.design.studies.study import StudyOptions

StudyOut = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="The study's folder; else its own in runs/."),
]
StartAfresh = Annotated[
    bool, typer.Option("--force", help="Start afresh, and replace an earlier study there.")
]
WorkerCount = Annotated[
    int | None, typer.Option("--workers", metavar="N", help="Processes; else one for each core.")
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
]


@contextmanager
def studying(
    folder: "StudyFolder", runs: int, workers: int | None, scheduler: str | None
) -> Iterator["StudyOptions"]:
    from eelbot.design.studies.study import StudyOptions

    if folder.finished:
        say(f"going on from {len(folder.finished)} runs in {folder.path}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # The workers must end too.
    try:
        with folder, progress("Swimming", runs) as show:
            yield StudyOptions(folder, workers, scheduler, show)
    except KeyboardInterrupt:
        say(f"interrupted; the same command goes on from {folder.path}")
        raise typer.Exit(INTERRUPTED) from None
