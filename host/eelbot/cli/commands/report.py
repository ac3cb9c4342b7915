"""`eel report` rebuilds a run from its CAN log alone, and writes the report as an offline page."""

import os
import textwrap
from pathlib import Path
from typing import Any

from eelbot.common.errors import EelError

from ..options import (
    LOG,
    End,
    File,
    Json,
    OpenReport,
    ReplaceFiles,
    Start,
    check_span,
    check_suffix,
    command,
    inputs,
    option,
)
from ..output import labelled, open_in_browser, print_result, progress, warn
from ..robots import given_robot


@command
def report(
    log_path: Path = LOG,
    start_s: Start = None,
    end_s: End = None,
    out: File = option("--out FILE", "The .html page. Default: beside the log."),
    robot_file: File = option(
        "--robot FILE", "The robot file. Default: the run's, or the baseline at the log's size."
    ),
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
    from eelbot.web.report.page import report_parts

    log = Log(log_path)
    read = log.path.stat()
    is_run = log.path.name == "can.log"
    robot_file = robot_file or log.robot_file()
    robot = given_robot(robot_file)
    title = log.path.absolute().parent.name if is_run else log.path.name
    out = out or _beside(log.path, start_s, end_s)
    with whole_file(out, force, inputs(log.path, robot_file)) as file:
        with progress("Reading") as show_share:
            analysis = analyse(log, robot, start_s, end_s, show_share)
        file.writelines(report_parts(title, analysis.robot, analysis.trace, analysis.summary))
        if not os.path.samestat(read, log.path.stat()):  # The page would pass for the new run's.
            raise EelError(f"{log.path}: another run has replaced it meanwhile; try again")

    summary = analysis.summary
    for remark in _remarks(summary):
        warn(f"{log.path}: {remark}")
    print_result(as_json, summary | {"page": str(out)}, _describe(summary, out))
    if show:
        open_in_browser(out)


def _beside(log: Path, start_s: float | None, end_s: float | None) -> Path:
    """A name that differs for each span, and never is a run's own report.html."""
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

    from ..run_summary import ROW_WIDTH, describe

    rows = [("rebuilt", "from frames; speed, distance and power at the cranks are estimates")]
    settings = gait_settings(summary)
    steady = ", ".join(f"{one.label} {one.text}" for one in settings if not one.is_varied)
    gait = [f"{one.label} {one.text}" for one in settings if one.is_varied]
    gait += textwrap.wrap(steady, ROW_WIDTH)
    rows += zip(["gait", *[""] * len(gait)], gait, strict=False)
    if summary["energy_wh"] is not None:
        energy = "{energy_wh:.3f} Wh from the battery, at {battery_power_w:.1f} W"
        rows.append(("energy", energy.format(**summary)))
    # The other silences are among the problems. An operator's is one only if it stops the robot.
    if away := [one for one in summary["silences"] if one["source"] == "operator"]:
        longest = max(away, key=lambda silence: silence["for_s"])
        more = f", and {len(away) - 1} more" if away[1:] else ""
        text = "{source} for {for_s:.2f} s from {t_s:.2f} s".format(**longest)
        rows.append(("silent", text + more))
    return f"{labelled(rows)}\n{describe(summary, out)}"
