"""`eel hil` runs the acceptance suite on a hardware-in-the-loop rig, real or virtual."""

from pathlib import Path
from typing import TYPE_CHECKING

import typer

from eelbot.common.interrupts import Interrupted, stop_signals

from ..options import INSTALL, OPEN, RunOptions, argument, command
from ..output import INTERRUPTED, open_in_browser, progress, say
from ..robots import compile_once

if TYPE_CHECKING:
    from eelbot.hil.run import RigRun


@command
def hil(
    cli: RunOptions,
    rig_file: Path = argument("RIG", "A rig file, or 'virtual' for the built-in virtual rig."),
    install: bool = INSTALL,
    show: bool = OPEN,
) -> None:
    """Run the acceptance suite on a rig, which moves its motors.

    It leaves the motors off.
    """
    from eelbot.hil.rig import load_rig

    rig = load_rig(rig_file, cli.robot_file)

    from eelbot.hil.run import destination_for, run_rig
    from eelbot.hil.suite import CHECKS
    from eelbot.hil.writing import ending
    from eelbot.sim.micropython import choose_interpreter

    try:
        with destination_for(rig, cli.out, cli.force) as destination:
            if rig.is_virtual:
                choose_interpreter("micropython", install)
            compile_once()
            with stop_signals() as stop, progress("Checking", len(CHECKS)) as show_done:
                run = run_rig(rig, destination, stop, show_done)
    except Interrupted:
        say("interrupted before anything moved")
        raise typer.Exit(INTERRUPTED) from None
    cli.print(run.summary, _describe(run))
    if show:
        open_in_browser(run.folder / "report.html")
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
