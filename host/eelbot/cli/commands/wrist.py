"""`eel wrist` solves one wrist's inverse or forward kinematics, and plots its workspace."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import typer

import eelbot

from ..options import (
    File,
    Json,
    PlotFile,
    ReplaceFiles,
    RobotFile,
    app,
    argument,
    file_or_new,
    inputs,
    option,
)
from ..output import labelled, print_result, warn

app.add_typer(wrist := typer.Typer(help="Work out one wrist's kinematics."), name="wrist")

_NEGATIVE_ARGUMENTS = {"ignore_unknown_options": True}  # or -20 would be taken for an option
_PICTURE = option("--out FILE", "Draw the linkage in this .html page.")


@wrist.command(context_settings=_NEGATIVE_ARGUMENTS)
def ik(
    yaw: float = argument("YAW", "Degrees to starboard."),
    pitch: float = argument("PITCH", "Degrees up."),
    roll: float = argument("ROLL", "Degrees, with the starboard side down."),
    out: File = _PICTURE,
    force: ReplaceFiles = False,
    robot_file: RobotFile = None,
    as_json: Json = False,
) -> None:
    """Find the crank angles that give a pose."""
    from eelbot.design.wrist.pose import from_joints

    _solve(from_joints, (yaw, pitch, roll), out, force, robot_file, as_json)


@wrist.command(context_settings=_NEGATIVE_ARGUMENTS)
def fk(
    q1: float = argument("Q1", "The dorsal crank's angle, in degrees."),
    q2: float = argument("Q2", "The ventral crank's angle, in degrees."),
    q3: float = argument("Q3", "The roll motor's angle, in degrees."),
    out: File = _PICTURE,
    force: ReplaceFiles = False,
    robot_file: RobotFile = None,
    as_json: Json = False,
) -> None:
    """Find the pose that crank angles give."""
    from eelbot.design.wrist.pose import from_cranks

    _solve(from_cranks, (q1, q2, q3), out, force, robot_file, as_json)


@wrist.command()
def workspace(
    skin_mm: float | None = option(
        "--skin-mm MM", "The skin's distance from the axis. Default: half the body's width."
    ),
    out: PlotFile = None,
    force: ReplaceFiles = False,
    robot_file: RobotFile = None,
    as_json: Json = False,
) -> None:
    """Plot the reach, singularities, conditioning, crank ranges and the skin's strain."""
    from eelbot.common.output import whole_file
    from eelbot.design.wrist.page import workspace_page
    from eelbot.design.wrist.workspace import workspace_rows, wrist_workspace

    out, robot = file_or_new(out, "wrist", ".html"), eelbot.load_robot(robot_file)
    facts = wrist_workspace(robot, skin_mm=skin_mm)
    with whole_file(out, force, inputs(robot_file)) as file:
        file.write(workspace_page(facts, robot))
    _print(facts, workspace_rows(facts), out, as_json)


def _solve(
    solver: Callable[[Sequence[float], "eelbot.Robot"], dict[str, Any]],
    angles_deg: Sequence[float],
    out: Path | None,
    force: bool,
    robot_file: Path | None,
    as_json: bool,
) -> None:
    from eelbot.design.wrist.pose import pose_rows

    robot = eelbot.load_robot(robot_file)
    facts = solver(angles_deg, robot)
    if out:
        from eelbot.common.output import whole_file
        from eelbot.design.wrist.page import pose_page

        out = file_or_new(out, "wrist", ".html")
        with whole_file(out, force, inputs(robot_file)) as file:
            file.write(pose_page(facts, robot))
    for joint in facts["beyond_stops"]:
        angle_deg, stop_deg = facts[f"{joint}_deg"], getattr(robot.wrist, f"{joint}_stop_deg")
        warn(f"{joint} {angle_deg:g} is beyond its stop at {stop_deg:g} degrees either way")
    _print(facts, pose_rows(facts), out, as_json)


def _print(facts: dict[str, Any], rows: Mapping[str, str], out: Path | None, as_json: bool) -> None:
    page = {"page": str(out)} if out else {}
    print_result(as_json, facts | page, labelled({**rows, **page}, 11), allow_nan=False)
