"""`eel replay` plays a log onto a bus, or with `--verify` compares it with the simulated robot."""

import dataclasses
import math
from pathlib import Path

import typer

from eelbot.common.errors import InputError

from ..options import (
    LOG,
    AddressOptions,
    Options,
    SpanOptions,
    check_range,
    command,
    option,
    switch,
)
from ..output import progress, warn
from ..robots import compile_once


@command
def replay(
    cli: Options,
    address: AddressOptions,
    span: SpanOptions,
    log_path: Path = LOG,
    speed: float | None = option("--speed FACTOR", "Scale the log's pace, by 0.001 to 1,000."),
    force: bool = switch("--force", "Send motion commands even to a real bus or link."),
    is_verifying: bool = switch("--verify", "Send nothing, and compare with the simulated robot."),
    scale: float | None = option("--tolerance FACTOR", "Scale the tolerances, by 0.01 to 100."),
) -> None:
    """Play a log onto a bus, or check it against the simulated robot."""
    from eelbot.logs.readers.log import Log

    check_range("--speed", speed, 0.001, 1000, "times the log's pace")
    check_range("--tolerance", scale, 0.01, 100)
    if is_verifying and (address or speed or span):
        raise InputError("--verify takes the whole log, and no bus, --speed, --start or --end")
    if scale and not is_verifying:
        raise InputError("--tolerance needs --verify")
    robot, log = cli.given_robot(), Log(log_path)
    if is_verifying:
        from eelbot.analysis.verify import verify

        compile_once()
        with progress("Verifying") as show:
            verdict = verify(log, robot, scale or 1.0, show)
        cli.print(verdict.as_json(), verdict.describe())
        raise typer.Exit(0 if verdict.agrees else 1)
    if not address:
        raise InputError("give --interface NAME --channel NAME, or --port PORT, or --verify")

    from eelbot.live.replay_log import Playback

    playback = Playback(log, span.start_s or 0.0, span.end_s or math.inf)
    if playback.has_commands and not (force or address.is_virtual):
        raise InputError(
            f"{log.path}: holds motion commands, and {address} may be a real robot; "
            "use --force to send them"
        )
    for damage in log.stats.damage:
        warn(f"{log.path}, {damage}")
    for note in (*log.stats.notes, *playback.timestamps.notes()):
        warn(f"{log.path}: {note}")
    with address.open(robot) as wire, progress("Replaying", playback.duration_s) as show_time:
        played = playback.play(wire, speed or 1.0, show_time)
    for name in played.refusals:
        warn(f"the robot refused one of the log's actions: {name}")
    result = dataclasses.asdict(played) | {"malformed": log.stats.malformed}
    text = "Sent {sent} frames in {duration_s:.2f} s" + ", skipped {skipped}" * bool(played.skipped)
    cli.print(result, text.format(**result))
