"""`eel replay`."""

import dataclasses
import json
import math
from typing import TYPE_CHECKING, Annotated

import typer

from eelbot.common.errors import InputError

from .messages import warn
from .options import (
    Channels,
    End,
    Interface,
    Json,
    LogFile,
    Port,
    RobotFile,
    Start,
    address,
    check_range,
    check_span,
)
from .progress import progress

if TYPE_CHECKING:
    from eelbot.logs.readers.log import Log
    from eelbot.model.robot import Robot


def replay(
    log_file: LogFile,
    port: Port = None,
    interface: Interface = None,
    channels: Channels = None,
    speed: Annotated[
        float | None,
        typer.Option(metavar="FACTOR", help="So many times its own pace: 0.001 to 1,000."),
    ] = None,
    start_s: Start = None,
    end_s: End = None,
    force: Annotated[
        bool, typer.Option("--force", help="Send motion commands even to a real bus or link.")
    ] = False,
    verify: Annotated[
        bool, typer.Option("--verify", help="Send nothing: compare it with the simulated robot.")
    ] = False,
    tolerance: Annotated[
        float | None,
        typer.Option(metavar="FACTOR", help="Scale --verify's tolerances: 0.01 to 100."),
    ] = None,
    robot_file: RobotFile = None,
    as_json: Json = False,
) -> None:
    """Play a log onto a bus, or check it against the simulated robot."""
    from eelbot.logs.readers.log import Log
    from eelbot.model.robot import load_robot

    where = address(port, interface, channels)
    check_span(start_s, end_s)
    check_range("--speed", speed, 0.001, 1000, "times the log's pace")
    check_range("--tolerance", tolerance, 0.01, 100)
    if verify and (where or (speed, start_s, end_s) != (None, None, None)):
        raise InputError("--verify takes the whole log, and no bus, --speed, --start or --end")
    if tolerance and not verify:
        raise InputError("--tolerance needs --verify")
    robot = load_robot(robot_file) if robot_file else None
    log = Log(log_file)
    if verify:
        return _verify(log, robot, tolerance or 1.0, as_json)
    if not where:
        raise InputError("give --interface NAME --channel NAME, or --port PORT, or --verify")

    from eelbot.live.replay_log import Playback

    playback = Playback(log, start_s or 0.0, end_s or math.inf)
    if playback.has_commands and not (force or where.is_virtual):
        raise InputError(
            f"{log.path}: holds motion commands, and {where} may be a real robot; "
            "use --force to send them"
        )
    for damage in log.damage:
        warn(f"{log.path}, {damage}")
    for note in (*log.notes, *playback.timestamps.notes()):
        warn(f"{log.path}: {note}")
    with where.open(robot) as wire, progress("Replaying", playback.duration_s) as show_time:
        played = playback.play(wire, speed or 1.0, show_time)
    for name in played.refusals:
        warn(f"the robot refused one of the log's actions: {name}")
    result = dataclasses.asdict(played) | {"malformed": log.counts.malformed}
    text = "Sent {sent} frames in {duration_s:.2f} s" + ", skipped {skipped}" * bool(played.skipped)
    print(json.dumps(result) if as_json else text.format(**result))


def _verify(log: "Log", robot: "Robot | None", tolerance: float, as_json: bool) -> None:
    from eelbot.analysis.verify import verify

    from .compiling import compile_once

    compile_once()
    with progress("Verifying", 1) as show:
        verdict = verify(log, robot, tolerance, show)
    print(json.dumps(verdict.as_json()) if as_json else verdict.describe())
    raise typer.Exit(0 if verdict.agrees else 1)
