"""`eel wrist`."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .messages import warn
from .options import Json, PlotFile, ReplaceFiles, RobotFile, file_or_new

if TYPE_CHECKING:
    from eelbot.model.robot import Robot

app = typer.Typer(help="One wrist's kinematics and workspace.")

_NEGATIVE_ARGUMENTS = {"ignore_unknown_options": True}  # or -20 would be taken for an option
_Picture = Annotated[
    Path | None, typer.Option("--out", metavar="FILE", help="Draw the linkage in NAME.html.")
]


@app.command(context_settings=_NEGATIVE_ARGUMENTS)
def ik(
    yaw: Annotated[float, typer.Argument(metavar="YAW", help="Degrees to starboard.")],
    pitch: Annotated[float, typer.Argument(metavar="PITCH", help="Degrees up.")],
    roll: Annotated[float, typer.Argument(metavar="ROLL", help="Degrees, starboard side down.")],
    out: _Picture = None,
    force: ReplaceFiles = False,
    robot_file: RobotFile = None,
    as_json: Json = False,
) -> None:
    """The crank angles that give a pose."""
    from eelbot.design.wrist.pose import from_joints

    _solve(from_joints, (yaw, pitch, roll), out, force, robot_file, as_json)


@app.command(context_settings=_NEGATIVE_ARGUMENTS)
def fk(
    q1: Annotated[float, typer.Argument(metavar="Q1", help="The dorsal crank, in degrees.")],
    q2: Annotated[float, typer.Argument(metavar="Q2", help="The ventral crank.")],
    q3: Annotated[float, typer.Argument(metavar="Q3", help="The roll motor.")],
    out: _Picture = None,
    force: ReplaceFiles = False,
    robot_file: RobotFile = None,
    as_json: Json = False,
) -> None:
    """The pose that crank angles give."""
    from eelbot.design.wrist.pose import from_cranks

    _solve(from_cranks, (q1, q2, q3), out, force, robot_file, as_json)


@app.command()
def workspace(
    skin_mm: Annotated[
        float | None,
        typer.Option(metavar="MM", help="The skin's distance from the axis; else half the width."),
    ] = None,
    out: PlotFile = None,
    force: ReplaceFiles = False,
    robot_file: RobotFile = None,
    as_json: Json = False,
) -> None:
    """Plot the reach, singularities, conditioning, crank ranges and the skin's strain."""
    from eelbot.common.output import whole_file
    from eelbot.design.wrist.page import workspace_page
    from eelbot.design.wrist.workspace import workspace_rows, wrist_workspace
    from eelbot.model.robot import load_robot

    out, robot = file_or_new(out, "wrist", ".html"), load_robot(robot_file)
    facts = wrist_workspace(robot, skin_mm=skin_mm)
    with whole_file(out, force, filter(None, [robot_file])) as file:
        file.write(workspace_page(facts, robot))
    _print(facts, workspace_rows(facts), out, as_json)


def _solve(
    solver: Callable[[Sequence[float], "Robot"], dict[str, Any]],
    angles_deg: Sequence[float],
    out: Path | None,
    force: bool,
    robot_file: Path | None,
    as_json: bool,
) -> None:
    from eelbot.design.wrist.pose import pose_rows
    from eelbot.model.robot import load_robot

    robot = load_robot(robot_file)
    facts = solver(angles_deg, robot)
    if out:
        from eelbot.common.output import whole_file
        from eelbot.design.wrist.page import pose_page

        out = file_or_new(out, "wrist", ".html")
        with whole_file(out, force, filter(None, [robot_file])) as file:
            file.write(pose_page(facts, robot))
    for joint in facts["beyond_stops"]:
        angle_deg, stop_deg = facts[f"{joint}_deg"], getattr(robot.wrist, f"{joint}_stop_deg")
        warn(f"{joint} {angle_deg:g} is beyond its stop at {stop_deg:g} degrees either way")
    _print(facts, pose_rows(facts), out, as_json)


def _print(facts: dict[str, Any], rows: Mapping[str, str], out: Path | None, as_json: bool) -> None:
    page = {"page": str(out)} if out else {}
    lines = (f"{label:11}{text}" for label, text in {**rows, **page}.items())
    print(json.dumps(facts | page, allow_nan=False) if as_json else "\n".join(lines))
