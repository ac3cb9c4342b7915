"""`eel record`."""

import json
import math
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from eelbot.common.errors import InputError

from .messages import tell, warn
from .options import (
    Channels,
    ComparedRobotFile,
    Interface,
    Json,
    Port,
    ReplaceRun,
    address,
    check_range,
)
from .progress import progress

_OTHER_FORMATS = (".asc", ".blf", ".trc", ".csv", ".gz", ".mcap", ".mf4")


def record(
    port: Port = None,
    interface: Interface = None,
    channels: Channels = None,
    robot_file: ComparedRobotFile = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A run folder, or a FILE.log; else a folder in runs/."),
    ] = None,
    duration_s: Annotated[
        float | None,
        typer.Option("--duration", metavar="S", help="Seconds; else until Ctrl-C."),
    ] = None,
    force: ReplaceRun = False,
    as_json: Json = False,
) -> None:
    """Record every frame from a live robot. It commands nothing."""
    from eelbot.common.output import OutputFile
    from eelbot.live.record_log import record as record_live
    from eelbot.logs.writers.run_folder import Destination
    from eelbot.model.robot import load_robot

    check_range("--duration", duration_s, 0.01, 1_000_000, "seconds")
    robot = load_robot(robot_file) if robot_file else None
    suffix = out.suffix.lower() if out else ""
    if suffix in _OTHER_FORMATS:
        raise InputError(f"--out {out}: recordings are candump text; name a folder or a .log file")
    inputs = (robot_file,) if robot_file else ()
    with ExitStack() as stack:
        target: Destination | OutputFile | Path
        if not (out and suffix == ".log"):
            target = stack.enter_context(Destination(out, "record", force, inputs))
        elif _is_a_stream(out):
            target = out
        else:
            target = stack.enter_context(OutputFile(out, force, inputs))
        wire = stack.enter_context(address(port, interface, channels).open(robot))

        def announce() -> None:
            tell(f"Recording {wire.name} to {out or 'a new folder in runs/'}; Ctrl-C ends it")

        with progress("Recording", duration_s) as show_time:
            result = record_live(
                wire, target, robot, duration_s or math.inf, announce, show_time, warn
            )
    text = "{frames} frames in {duration_s:.1f} s: {log}"
    if result["page"]:
        text += "\nreport: {page}"
    if result["no_report"]:
        warn(f"no report: {result['no_report']}")
    print(json.dumps(result) if as_json else text.format(**result))


def _is_a_stream(path: Path) -> bool:
    """A pipe or a device, which holds nothing that could be lost."""
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
