"""`eel run`."""

from pathlib import Path
from typing import Annotated

import typer

from eelbot.common.errors import InputError

from .messages import warn
from .options import (
    Channels,
    Interface,
    Json,
    OpenReport,
    Port,
    ReplaceRun,
    RobotFile,
    RunFolder,
    address,
)
from .outcome import conclude, open_in_browser
from .progress import progress


def run(
    scenario_file: Annotated[
        Path, typer.Argument(metavar="SCENARIO", help="As for eel sim, but with no faults.")
    ],
    port: Port = None,
    interface: Interface = None,
    channels: Channels = None,
    robot_file: RobotFile = None,
    out: RunFolder = None,
    force: ReplaceRun = False,
    show: OpenReport = False,
    as_json: Json = False,
) -> None:
    """Swim a scenario on a live robot.

    Then it disarms the robot, and writes a run folder with a report.
    """
    from eelbot.live.run_scenario import run as run_live
    from eelbot.logs.writers.run_folder import Destination
    from eelbot.model.robot import load_robot
    from eelbot.model.scenario import load_scenario, robot_beside

    is_named = bool(robot_file)
    robot_file = robot_file or robot_beside(scenario_file)
    robot = load_robot(robot_file) if robot_file else None
    scenario = load_scenario(scenario_file)
    if scenario.fault:
        raise InputError(f"{scenario_file}: [[fault]]: only `eel sim` can cause faults")
    where = address(port, interface, channels)
    inputs = tuple(filter(None, (scenario_file, robot_file)))
    destination = Destination(out, scenario_file.stem, force, inputs)
    for place in scenario.too_late():
        warn(f"{place} comes after the run's end")
    if "sync_error_ms" in scenario.expect:
        warn(f"{scenario_file}: expect.sync_error_ms will be missed: only eel sim can measure it")
    with destination, progress("Swimming", scenario.duration_s) as show_time:
        outcome = run_live(where, robot, scenario_file, destination, show_time, warn, is_named)
    if show:
        open_in_browser((outcome.folder / "report.html").resolve().as_uri())
    conclude(outcome.summary, outcome.folder, scenario_file, as_json, outcome.failure)
