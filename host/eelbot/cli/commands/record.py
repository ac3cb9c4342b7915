"""`eel record` writes every frame of a live robot to a run folder or to a candump log."""

import math
import os
from contextlib import ExitStack
from pathlib import Path

from eelbot.common.errors import InputError

from ..options import AddressOptions, File, Options, check_range, command, option, switch
from ..output import progress, tell, warn

_OTHER_FORMATS = (".asc", ".blf", ".trc", ".csv", ".gz", ".mcap", ".mf4")


@command
def record(
    cli: Options,
    address: AddressOptions,
    out: File = option("--out PATH", "A run folder, or a .log file. Default: a folder in runs/."),
    duration_s: float | None = option("--duration S", "Record this long. Default: until Ctrl-C."),
    force: bool = switch("--force", "Replace an earlier recording there."),
) -> None:
    """Record every frame from a live robot.

    It commands nothing. With --robot, it warns where that file differs from the robot's own.
    """
    from eelbot.common.output import OutputFile
    from eelbot.live.record_log import record_log
    from eelbot.logs.writers.run_folder import Destination

    check_range("--duration", duration_s, 0.01, 1_000_000, "seconds")
    robot, suffix = cli.given_robot(), out.suffix.lower() if out else ""
    if suffix in _OTHER_FORMATS:
        raise InputError(f"--out {out}: recordings are candump text; name a folder or a .log file")
    with ExitStack() as stack:
        target: Destination | OutputFile | Path
        if not (out and suffix == ".log"):
            target = stack.enter_context(Destination(out, "record", force, cli.inputs()))
        elif os.path.exists(out) and not (os.path.isfile(out) or os.path.isdir(out)):
            target = out  # A pipe or a device holds nothing that could be lost.
        else:
            target = stack.enter_context(OutputFile(out, force, cli.inputs()))
        wire = stack.enter_context(address.open(robot))
        ready = f"Recording {wire.name} to {out or 'a new folder in runs/'}; Ctrl-C ends it"
        with progress("Recording", duration_s) as show_time:
            result = record_log(
                wire, target, robot, duration_s or math.inf, lambda: tell(ready), show_time, warn
            )
    text = "{frames} frames in {duration_s:.1f} s: {log}"
    if result["page"]:
        text += "\nreport: {page}"
    if result["no_report"]:
        warn(f"no report: {result['no_report']}")
    cli.print(result, text.format(**result))
