"""`eel init`."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from .options import Json, RobotFile


def init(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Made if needed.")] = Path(),
    robot_file: RobotFile = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
    as_json: Json = False,
) -> None:
    """Write a commented robot.toml and scenario.toml."""
    from ..robot import load_robot
    from ..robot.template import robot_template
    from ..scenario import scenario_template

    texts = {
        folder / "robot.toml": robot_template(load_robot(robot_file)),
        folder / "scenario.toml": scenario_template(),
    }
    try:
        for path in texts:
            if path.exists() and not force:
                raise InputError(f"{path}: already exists; use --force to replace it")
        folder.mkdir(parents=True, exist_ok=True)
        for path, text in texts.items():
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{error.filename or folder}: cannot write: {error.strerror}") from None
    robot_path, scenario_path = texts
    if as_json:
        print(json.dumps({"robot": str(robot_path), "scenario": str(scenario_path)}))
    else:
        command = shlex.join(["eel", "sim", str(scenario_path), "--robot", str(robot_path)])
        print(f"Wrote {robot_path} and {scenario_path}. To swim them:\n  {command}")
