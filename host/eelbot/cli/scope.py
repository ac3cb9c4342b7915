"""`eel scope`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from eelbot.common.errors import EelError, InputError

from .messages import warn
from .options import (
    Channels,
    Interface,
    Json,
    MotorName,
    Port,
    ReplaceFiles,
    RobotFile,
    address,
    check_range,
    check_suffix,
    file_or_new,
)

_LEAST_STEP_DEG = 0.05
_SHORTEST_S = 0.05


def scope(
    name: MotorName,
    step_deg: Annotated[
        float, typer.Option("--step", metavar="DEG", help="Up to 5 degrees, either way.")
    ] = 1.0,
    duration_s: Annotated[
        float, typer.Option("--duration", metavar="S", help="Up to 0.5 seconds.")
    ] = 0.5,
    out: Annotated[
        Path | None,
        typer.Option("--out", metavar="FILE", help="NAME.html, with NAME.csv; else in runs/."),
    ] = None,
    force: ReplaceFiles = False,
    port: Port = None,
    interface: Interface = None,
    channels: Channels = None,
    robot_file: RobotFile = None,
    as_json: Json = False,
) -> None:
    """Step one motor, and plot its response at 1 kHz.

    With no --port or --interface, the robot is a simulated one.
    """
    from eelbot.common.output import whole_files
    from eelbot.live.bringup.client import ProbeClient, explain
    from eelbot.live.bringup.motors import motor_named
    from eelbot.live.bringup.stops import check_room
    from eelbot.live.bringup.writing import as_csv, as_page, headline

    from .reaching import reach

    _check(step_deg, duration_s)
    check_suffix(out, ".html")
    where, inputs = address(port, interface, channels), [robot_file] if robot_file else []
    with reach(where, robot_file) as (robot, connect, _):
        motor = motor_named(robot, name)
        page = file_or_new(out, f"scope_{motor.name}", ".html")
        table = page.with_suffix(".csv")
        with whole_files([page, table], force, inputs) as (html, csv):
            client = ProbeClient(connect())
            if not check_room(client, robot, motor, step_deg):
                warn(f"{motor.name} is not homed, so it may meet a stop")
            capture = client.capture(motor, step_deg, duration_s)
            csv.write(as_csv(capture))
            html.write(as_page(capture, not where))
    files = {"page": str(page), "csv": str(table)}
    if as_json:
        facts = {"motor": motor.name, "step_deg": capture.step_deg, "ending": capture.ending}
        print(json.dumps(facts | {"simulated": not where} | capture.figures() | files))
    else:
        print("\n".join(f"{key:13}{value}" for key, value in (headline(capture) | files).items()))
    if capture.ending != "finished":
        raise EelError(f"{motor.name}: the step was cut short: {explain(capture.ending)}")


def _check(step_deg: float, duration_s: float) -> None:
    from eelfw.core.drive.motor_test import MOST_SAMPLES, MOST_STEP_MDEG

    most_deg, longest_s = MOST_STEP_MDEG / 1000, MOST_SAMPLES / 1000
    if not _LEAST_STEP_DEG <= abs(step_deg) <= most_deg:
        raise InputError(f"--step must be {_LEAST_STEP_DEG} to {most_deg:g} degrees, either way")
    check_range("--duration", duration_s, _SHORTEST_S, longest_s, "seconds")
