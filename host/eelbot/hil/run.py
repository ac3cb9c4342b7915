"""One run of the suite on a rig, from the rig file to the folder of results."""

import json
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ..destination import Destination
from ..logs import to_candump
from ..output import writing
from .assembly import assembled, with_carried_robot
from .rig import Rig
from .suite import Outcome, run_suite
from .writing import as_junit, as_page, as_summary


class Run(NamedTuple):
    outcome: Outcome
    summary: dict[str, Any]
    folder: Path


def destination_for(rig: Rig, out: Path | None, force: bool) -> Destination:
    """Raises at once if that would overwrite anything."""
    return Destination(out, f"hil_{rig.path.stem}", force, filter(None, (rig.path, rig.robot_file)))


def run_rig(
    rig: Rig,
    destination: Destination,
    stop: threading.Event,
    on_progress: Callable[[int], None] = lambda done: None,
) -> Run:
    rig = with_carried_robot(rig)
    with assembled(rig, stop) as bench:
        folder, written = destination.create({"robot.toml": rig.robot}), 0

        def write_log() -> None:
            nonlocal written
            frames = bench.frames
            with writing(folder.path), folder.file("can.log").open("ab") as log:
                log.write(to_candump(frames[written:]).encode())
            written = len(frames)

        def between_checks(done: int) -> None:
            if done and not rig.is_real_time:  # Real motors' boards cannot wait for a disk.
                write_log()
            on_progress(done)

        outcome = run_suite(bench, between_checks)
    write_log()
    is_whole = not outcome.is_interrupted
    place = folder.home if is_whole else folder.path
    summary = as_summary(rig, bench.version, outcome) | {"folder": str(place)}
    folder.write(
        {
            "summary.json": json.dumps(summary, indent=1).encode(),
            "junit.xml": as_junit(rig, outcome),
            "report.html": as_page(rig, bench.version, outcome),
        }
    )
    folder.finish(is_whole)
    return Run(outcome, summary, folder.path)
