"""`eel hil`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eelbot.common.interrupts import Interrupted, stop_signals

from .messages import say
from .options import INTERRUPTED, Install, Json, OpenReport, ReplaceRun, RobotFile, RunFolder
from .outcome import open_in_browser
from .progress import progress

if TYPE_CHECKING:
    from eelbot.hil.run import RigRun


def hil(
    rig_file: Annotated[
        Path, typer.Argument(metavar="RIG", help="A rig file, or 'virtual' for the one that ships.")
    ],
    robot_file: RobotFile = None,
    out: RunFolder = None,
    force: ReplaceRun = False,
    install: Install = False,
    show: OpenReport = False,
    as_json: Json = False,
) -> None:
    """Run the acceptance suite on a rig, which moves its motors.

    It leaves them off.
    """
    from eelbot.hil.rig import load_rig

    rig = load_rig(rig_file, robot_file)

    from eelbot.hil.run import destination_for, run_rig
    from eelbot.hil.suite import CHECKS
    from eelbot.hil.writing import ending
    from eelbot.sim.micropython import choose_interpreter

    from .compiling import compile_once

    try:
        with destination_for(rig, out, force) as destination:
            if rig.is_virtual:
                choose_interpreter("micropython", install)
            compile_once()
            with stop_signals() as stop, progress("Checking", len(CHECKS)) as show_done:
                run = run_rig(rig, destination, stop, show_done)
    except Interrupted:
        say("interrupted before anything moved")
        raise typer.Exit(INTERRUPTED) from None
    print(json.dumps(run.summary) if as_json else _describe(run))
    if show:
        open_in_browser((run.folder / "report.html").resolve().as_uri())
    if trouble := ending(run.outcome):
        say(trouble)
    raise typer.Exit(INTERRUPTED if run.outcome.is_interrupted else int(not run.outcome.has_passed))


def _describe(run: "RigRun") -> str:
    from eelbot.hil.writing import figures_of

    lines, results = [], run.outcome.results
    for one in results:
        details = one.why_not_run if one.status == "not run" else figures_of(one)
        lines.append(f"{one.status:9}{one.board:9}{one.check:18}{details}".rstrip())
    lines += ["", *(f"{one.board}: {text}" for one in results for text in one.diagnoses)]
    lines += run.outcome.remarks
    passed = sum(one.status == "passed" for one in results)
    where = " on virtual boards" if run.summary["virtual"] else ""
    lines.append(f"{passed} of {len(results)} passed{where}; see {run.folder / 'report.html'}")
    return "\n".join(lines)
