"""`eel replay`."""

import dataclasses
import json
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import InputError
from .options import Channels, Interface, Json, Port, RobotFile, address
from .progress import progress

if TYPE_CHECKING:
    from ..logs.reading import Log
    from ..robot import Robot


def _seconds(name: str, text: str) -> object:
    return typer.Option(name, metavar="S", min=0, max=1e9, help=text)


def replay(
    log_file: Annotated[Path, typer.Argument(metavar="LOG", help="A log, or a run folder.")],
    port: Port = None,
    interface: Interface = None,
    channels: Channels = None,
    speed: Annotated[
        float | None,
        typer.Option(min=0.001, max=1000, help="So many times its own pace."),
    ] = None,
    start_s: Annotated[float | None, _seconds("--start", "Seconds after the first frame.")] = None,
    end_s: Annotated[float | None, _seconds("--end", "Likewise.")] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Send motion commands even to a real bus or link.")
    ] = False,
    verify: Annotated[
        bool, typer.Option("--verify", help="Send nothing: compare it with the simulated robot.")
    ] = False,
    tolerance: Annotated[
        float | None,
        typer.Option(min=0.01, max=100, help="Scale --verify's tolerances."),
    ] = None,
    robot_file: RobotFile = None,
    as_json: Json = False,
) -> None:
    """Play a log onto a bus with its own timing, or check it against the simulated robot."""
    from ..logs.reading import Log
    from ..robot import load_robot

    where = address(port, interface, channels)
    if verify and (where or (speed, start_s, end_s) != (None, None, None)):
        raise InputError("--verify takes the whole log, and no bus, --speed, --start or --end")
    if tolerance and not verify:
        raise InputError("--tolerance needs --verify")
    span_s = start_s or 0.0, math.inf if end_s is None else end_s
    if span_s[0] >= span_s[1]:
        raise InputError("--end must be after --start")
    robot = load_robot(robot_file) if robot_file else None
    log = Log(log_file)
    if verify:
        return _verify(log, robot, tolerance or 1.0, as_json)
    if not where:
        raise InputError("give --interface NAME --channel NAME, or --port PORT, or --verify")

    from ..live.playback import Playback

    playback = Playback(log, *span_s)
    if playback.has_commands and not (force or where.is_virtual):
        raise InputError(
            f"{log.path}: holds motion commands, and {where} may be a real robot; "
            "use --force to send them"
        )
    for damage in log.damage:
        print(f"eel: warning: {log.path}, {damage}", file=sys.stderr)
    with where.open(robot) as wire, progress("Replaying", playback.duration_s) as show_time:
        played = playback.play(wire, speed or 1.0, show_time)
    for name in played.refusals:
        print(f"eel: warning: the robot refused one of the log's actions: {name}", file=sys.stderr)
    result = dataclasses.asdict(played) | {"malformed": log.counts.malformed}
    text = "Sent {sent} frames in {duration_s:.2f} s" + ", skipped {skipped}" * bool(played.skipped)
    print(json.dumps(result) if as_json else text.format(**result))


def _verify(log: "Log", robot: "Robot | None", tolerance: float, as_json: bool) -> None:
    from ..verify import verify
    from .compiling import compile_once

    compile_once()
    with progress("Verifying", 1) as show:
        verdict = verify(log, robot, tolerance, show)
    print(json.dumps(verdict.as_json()) if as_json else verdict.describe())
    raise typer.Exit(0 if verdict.agrees else 1)
