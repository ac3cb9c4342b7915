"""Run the suite on a rig, and write the folder of results."""

import contextlib
import dataclasses
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from eelbot.common.errors import EelError
from eelbot.logs import Frames
from eelbot.logs.writers.run_folder import Destination
from eelbot.protocol.wire import Message, message

from .assembly import assembled, with_carried_robot
from .rig import Rig
from .suite import SuiteResult, run_suite
from .writing import as_junit, as_page, as_summary, ending


class RigRun(NamedTuple):
    outcome: SuiteResult
    summary: dict[str, Any]
    folder: Path


def destination_for(rig: Rig, out: Path | None, force: bool) -> Destination:
    """Claim the folder for a rig's results. Raises at once if that would overwrite anything."""
    return Destination(out, f"hil_{rig.path.stem}", force, filter(None, (rig.path, rig.robot_file)))


def run_rig(
    rig: Rig,
    destination: Destination,
    stop: threading.Event,
    on_progress: Callable[[int], None] = lambda done: None,
) -> RigRun:
    rig = with_carried_robot(rig)
    with assembled(rig, stop) as bench:
        folder = destination.create({"robot.toml": rig.robot})
        # It writes from its own thread: real motors' boards cannot wait for a disk.
        with contextlib.closing(folder.start_recorder()) as recorder:
            bench.on_frames = lambda frames: recorder.add(_as_messages(frames))

            def between_checks(done: int) -> None:
                if recorder.failure:
                    raise recorder.failure
                on_progress(done)

            outcome = run_suite(bench, between_checks)
    if recorder.failure:
        raise EelError(ending(dataclasses.replace(outcome, error=str(recorder.failure))))
    is_whole = not outcome.is_interrupted
    place = folder.home if is_whole else folder.path
    summary = as_summary(rig, bench.version, outcome) | {"folder": str(place)}
    folder.write_summary(summary)
    folder.write({"junit.xml": as_junit(rig, outcome)})
    folder.write({"report.html": as_page(rig, bench.version, outcome)})
    folder.finish(is_whole)
    return RigRun(outcome, summary, folder.path)


def _as_messages(frames: Frames) -> Iterator[Message]:
    for t_s, bus, ident, length, payload in frames.tolist():
        heard = message(bus, ident, bytes(payload[:length]))
        heard.timestamp = t_s
        yield heard
