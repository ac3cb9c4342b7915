"""`eel run` pilots a live robot through a scenario, and writes a run folder."""

from pathlib import Path

from eelbot.common.errors import InputError
from eelbot.live.transport.address import Address

from ..options import Json, OpenReport, ReplaceRun, RobotFile, RunFolder, argument, command, inputs
from ..output import open_in_browser, progress, warn
from ..robots import given_robot


@command
def run(
    address: Address,
    scenario_file: Path = argument("SCENARIO", "A scenario file, as for eel sim, without faults."),
    robot_file: RobotFile = None,
    out: RunFolder = None,
    force: ReplaceRun = False,
    show: OpenReport = False,
    as_json: Json = False,
) -> None:
    """Swim a scenario on a live robot.

    Then it disarms the robot, and writes a run folder with a report.
    """
    from eelbot.live.run_scenario import run_scenario
    from eelbot.logs.writers.run_folder import Destination
    from eelbot.model.scenario import load_scenario, robot_beside

    from ..run_summary import conclude

    is_named, robot_file = bool(robot_file), robot_file or robot_beside(scenario_file)
    robot, scenario = given_robot(robot_file), load_scenario(scenario_file)
    if scenario.fault:
        raise InputError(f"{scenario_file}: [[fault]]: only `eel sim` can cause faults")
    destination = Destination(out, scenario_file.stem, force, inputs(scenario_file, robot_file))
    for place in scenario.too_late():
        warn(f"{place} comes after the run's end")
    if "sync_error_ms" in scenario.expect:
        warn(f"{scenario_file}: expect.sync_error_ms will be missed: only eel sim can measure it")
    with destination, progress("Swimming", scenario.duration_s) as show_time:
        summary, folder, failure = run_scenario(
            address, robot, scenario_file, destination, show_time, warn, is_named
        )
    if show:
        open_in_browser(folder / "report.html")
    conclude(summary, folder, scenario_file, as_json, failure)
