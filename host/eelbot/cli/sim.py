"""`eel sim`."""

import enum
import json
import subprocess
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from .options import INTERRUPTED, Json, RobotFile


class Runtime(enum.StrEnum):
    CPYTHON = "cpython"
    MICROPYTHON = "micropython"


def sim(
    scenario_file: Annotated[
        Path | None, typer.Argument(metavar="[SCENARIO]", help="Else a built-in tour.")
    ] = None,
    robot_file: RobotFile = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run folder; else a new one in runs/.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an earlier run in DIR.")] = False,
    runtime: Annotated[
        Runtime, typer.Option(case_sensitive=False, help="What runs the firmware.")
    ] = Runtime.CPYTHON,
    install: Annotated[
        bool, typer.Option("--install", help="If MicroPython is missing, get it from conda-forge.")
    ] = False,
    show: Annotated[bool, typer.Option("--open", help="Open the report in a browser.")] = False,
    as_json: Json = False,
) -> None:
    """Swim a scenario with the real firmware, and write a run folder with a report."""
    from ..robot import load_robot
    from ..scenario import load_scenario

    robot = load_robot(robot_file)
    scenario = load_scenario(scenario_file, robot)

    from ..runs.folder import Destination
    from ..runs.play import play
    from ..sim.micropython import choose_interpreter
    from .compiling import compile_once
    from .progress import progress

    title = scenario_file.stem if scenario_file else "tour"
    destination = Destination(out, title, force, tuple(filter(None, (scenario_file, robot_file))))
    interpreter = choose_interpreter(runtime, install)
    for table in ("at", "fault"):
        for i, entry in enumerate(getattr(scenario, table), 1):
            if entry.t_s >= scenario.duration_s:
                print(f"eel: warning: {table}[{i}] comes after the run's end", file=sys.stderr)
    compile_once()
    with progress("Swimming", scenario.duration_s) as show_time:
        summary, folder = play(
            robot, scenario, interpreter, destination, lambda samples, _: show_time(samples.t_s[-1])
        )
    assert folder
    report = folder / "report.html"
    print(json.dumps(summary) if as_json else _describe(summary, report))
    if show:
        # In a process of its own, so that a browser's chatter stays off stdout.
        opener = [sys.executable, "-m", "webbrowser", report.resolve().as_uri()]
        subprocess.Popen(opener, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    if summary["interrupted"]:
        print(f"eel: interrupted; {folder} holds {summary['duration_s']:g} s", file=sys.stderr)
        raise typer.Exit(INTERRUPTED)
    for miss in (result for result in summary["expect"] if not result["met"]):
        key, actual, expected = (
            miss["key"],
            json.dumps(miss["actual"]),
            json.dumps(miss["expected"]),
        )
        where = scenario_file or "the tour"
        print(f"eel: {where}: expect.{key}: wanted {expected}, got {actual}", file=sys.stderr)
    raise typer.Exit(0 if summary["passed"] else 1)


def _describe(summary: dict[str, Any], report: Path) -> str:
    sync = "never locked" if summary["sync_error_ms"] is None else "within {sync_error_ms:.3f} ms"
    rows = {
        "swam": "{distance_m:.1f} m in {duration_s:g} s, {speed_m_s:.2f} m/s in the last quarter",
        "tracking": "{tracking_rms_deg:.2f} deg rms on the worst motor; clocks " + sync,
        "power": "{mechanical_power_w:.1f} W at the cranks, {electrical_power_w:.1f} W into the "
        "motors; {endurance_min:.0f} min on a charge",
        "buses": "{bus1_load:.1%} and {bus2_load:.1%} loaded",
        "state": "{final_state}",
    }
    lines = [(label, text.format(**summary)) for label, text in rows.items()]
    lines += _troubles(summary)
    if results := summary["expect"]:
        lines.append(("expected", f"{sum(r['met'] for r in results)} of {len(results)} met"))
    lines.append(("report", str(report)))
    return "\n".join(f"{label:9}{text}" for label, text in lines)


def _troubles(summary: dict[str, Any]) -> list[tuple[str, str]]:
    from ..protocol.choices import FAULT, RESULT
    from ..journal import describe_fault

    remedies = {reason.name: reason.remedy for reason in (*FAULT.reasons, *RESULT.reasons)}
    lines = []
    for fault in summary["faults"]:
        lines.append(("fault", f"{describe_fault(fault)} at {fault['t_s']:.2f} s"))
    if summary["faults"]:
        lines.append(("remedy", remedies[summary["faults"][0]["name"]]))
    lines += [("warning", "{name} at {t_s:.2f} s".format(**w)) for w in summary["warnings"]]
    for refusal in summary["refusals"]:
        text = "{action} at {t_s:.2f} s: {name} ({source}). ".format(**refusal)
        lines.append(("refused", text + remedies.get(refusal["name"], "Check the link.")))
    return lines
