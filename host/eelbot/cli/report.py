"""`eel report`."""

import json
import os
import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer

from eelbot.common.errors import EelError

from .messages import warn
from .options import End, Json, LogFile, OpenReport, ReplaceFiles, Start, check_span, check_suffix
from .outcome import describe, open_in_browser
from .progress import progress

_WIDTH = 90  # of a row's text


def report(
    log_path: LogFile,
    start_s: Start = None,
    end_s: End = None,
    out: Annotated[
        Path | None, typer.Option("--out", metavar="FILE", help="NAME.html; else beside the log.")
    ] = None,
    robot_file: Annotated[
        Path | None,
        typer.Option(
            "--robot",
            metavar="FILE",
            help="The robot file; else the run folder's, or the default robot at the log's size.",
        ),
    ] = None,
    force: ReplaceFiles = False,
    show: OpenReport = False,
    as_json: Json = False,
) -> None:
    """Rebuild a run from its CAN log alone, into an offline report."""
    check_span(start_s, end_s)
    check_suffix(out, ".html")

    from eelbot.analysis import analyse
    from eelbot.common.output import whole_file
    from eelbot.logs.readers.log import Log
    from eelbot.model.robot import load_robot
    from eelbot.web.report.page import report_parts

    log = Log(log_path)
    read = log.path.stat()
    is_run = log.path.name == "can.log"
    robot_file = robot_file or log.robot_file()
    robot = load_robot(robot_file) if robot_file else None
    title = log.path.absolute().parent.name if is_run else log.path.name
    out = out or _beside(log.path, start_s, end_s)
    with whole_file(out, force, filter(None, (log.path, robot_file))) as file:
        with progress("Reading", 1) as show_share:
            analysis = analyse(log, robot, start_s, end_s, show_share)
        file.writelines(report_parts(title, analysis.robot, analysis.trace, analysis.summary))
        if not os.path.samestat(read, log.path.stat()):  # The page would pass for the new run's.
            raise EelError(f"{log.path}: another run has replaced it meanwhile; try again")

    summary = analysis.summary
    for remark in _remarks(summary):
        warn(f"{log.path}: {remark}")
    print(json.dumps(summary | {"page": str(out)}) if as_json else _describe(summary, out))
    if show:
        open_in_browser(out.resolve().as_uri())


def _beside(log: Path, start_s: float | None, end_s: float | None) -> Path:
    """Each pass gets a name of its own, and none is a run's own report.html."""
    stem = Path(log.name.removesuffix(".gz")).stem
    if start_s is not None or end_s is not None:
        stem += f"_{start_s or 0:g}-{'end' if end_s is None else f'{end_s:g}'}"
    return log.with_name(f"{stem}_report.html")


def _remarks(summary: dict[str, Any]) -> list[str]:
    untold = summary["malformed"] - len(summary["damage"])
    counts = {
        "more malformed": untold,
        "error frames": summary["error_frames"],
        "frames unknown or too short": summary["unknown"],
    }
    told = (f"{count:,} {kind}" for kind, count in counts.items() if count)
    return [*summary["damage"], *told, *summary["notes"]]


def _describe(summary: dict[str, Any], out: Path) -> str:
    from eelbot.web.report.figures import gait_settings

    rows = [("rebuilt", "from frames; speed, distance and power at the cranks are estimates")]
    settings = gait_settings(summary)
    steady = ", ".join(f"{one.label} {one.text}" for one in settings if not one.is_varied)
    gait = [f"{one.label} {one.text}" for one in settings if one.is_varied]
    gait += textwrap.wrap(steady, _WIDTH)
    rows += zip(["gait", *[""] * len(gait)], gait, strict=False)
    if summary["energy_wh"] is not None:
        energy = "{energy_wh:.3f} Wh from the battery, at {battery_power_w:.1f} W"
        rows.append(("energy", energy.format(**summary)))
    # The other silences are among the problems. An operator's is one only if it stops the robot.
    if away := [one for one in summary["silences"] if one["source"] == "operator"]:
        longest = max(away, key=lambda silence: silence["for_s"])
        more = f", and {len(away) - 1} more" if away[1:] else ""
        rows.append(
            ("silent", "{source} for {for_s:.2f} s from {t_s:.2f} s".format(**longest) + more)
        )
    return "\n".join([*(f"{label:9}{text}" for label, text in rows), describe(summary, out)])
