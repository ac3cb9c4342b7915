"""`eel decode`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .messages import warn
from .options import Json, LogFile, ReplaceFiles, RobotFile, check_suffix
from .progress import progress

if TYPE_CHECKING:
    from eelbot.logs.arrays import Records
    from eelbot.logs.decoding.decoder import Decoded


def decode(
    log_path: LogFile,
    out: Annotated[
        Path | None,
        typer.Option("--out", metavar="FILE", help="A .csv or an .mcap; else it only counts."),
    ] = None,
    dbc: Annotated[
        Path | None,
        typer.Option("--dbc", metavar="FILE", help="Another database than the robot's."),
    ] = None,
    robot_file: RobotFile = None,
    force: ReplaceFiles = False,
    as_json: Json = False,
) -> None:
    """Turn a CAN log into physical values.

    It writes CSV, or MCAP for Foxglove and PlotJuggler.
    """
    from eelbot.common.output import whole_file
    from eelbot.logs.decoding.decoder import Decoder
    from eelbot.logs.readers.log import Log

    suffix = out.suffix.lower() if out else ""
    check_suffix(out, ".csv", ".mcap")
    if robot_file:  # It changes nothing, since one database serves robots of any length.
        from eelbot.model.robot import load_robot

        load_robot(robot_file)
    log = Log(log_path, needs_times=suffix == ".mcap")
    decoder = Decoder(log, dbc, needs_values=bool(out))

    def chunks() -> Iterator[tuple["Records", list["Decoded"]]]:
        for chunk in decoder.chunks():
            yield chunk
            show(log.progress)

    with progress("Decoding", 1) as show:
        if out:
            inputs = [path for path in (log.path, dbc, robot_file) if path]
            with whole_file(out, force, inputs) as file:
                _writer(suffix)(file, decoder, chunks())
        else:
            for _ in chunks():
                pass

    summary: dict[str, Any] = decoder.summary() | {"out": str(out) if out else None}
    for trouble in decoder.troubles():
        warn(trouble)
    print(json.dumps(summary) if as_json else _describe(summary))


def _writer(suffix: str) -> Any:
    if suffix == ".mcap":
        from eelbot.logs.writers.values_mcap import write_mcap

        return write_mcap
    from eelbot.logs.writers.values_csv import write_csv

    return write_csv


def _describe(summary: dict[str, Any]) -> str:
    keys = ("frames", "decoded", "unknown", "error_frames", "remote_frames", "malformed")
    lines = [f"{key.replace('_', ' '):14}{summary[key]:>12,}" for key in keys]
    if summary["out"]:
        return "\n".join([*lines, f"Wrote {summary['values']:,} values to {summary['out']}"])
    return "\n".join([*lines, "Nothing written: --out FILE.csv or FILE.mcap saves the values."])
