"""`eel init`."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from eelbot.common.errors import InputError

from .options import Json, ReplaceFiles, RobotFile

_PACKAGE = Path(__file__).parents[1]
_RIG_FILES = ("bench.toml", "virtual.toml", "README.md")


def init(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Made if needed; else here.", show_default=False)
    ] = Path(),
    robot_file: RobotFile = None,
    examples: Annotated[
        bool, typer.Option("--examples", help="Instead, write the docs' examples/ and hil/.")
    ] = False,
    force: ReplaceFiles = False,
    as_json: Json = False,
) -> None:
    """Write a commented robot.toml and scenario.toml."""
    from eelbot.model.robot import load_robot
    from eelbot.model.robot.pins import robot_files
    from eelbot.model.robot.template import robot_template
    from eelbot.model.scenario import scenario_template

    robot = load_robot(robot_file)
    if examples:
        paths = {"examples": str(folder / "examples"), "rigs": str(folder / "hil")}
        files = {str(name): path.read_bytes() for name, path in _examples().items()}
        command = ["eel", "sim", str(folder / "examples/cruise.toml")]
    else:
        paths = {"robot": str(folder / "robot.toml"), "scenario": str(folder / "scenario.toml")}
        files = robot_files(robot, robot_template) | {"scenario.toml": scenario_template().encode()}
        command = ["eel", "sim", paths["scenario"]]
    _write({folder / name: content for name, content in files.items()}, force)
    advice = f"Wrote {' and '.join(paths.values())}. To swim:\n  {shlex.join(command)}"
    print(json.dumps(paths) if as_json else advice)


def _examples() -> dict[Path, Path]:
    """Where each is, by its place in a checkout. A wheel keeps them inside the package."""
    root, rigs = _PACKAGE, _PACKAGE / "hil/rigs"
    if not rigs.is_dir():
        root, rigs = _PACKAGE.parents[1], _PACKAGE.parents[1] / "hil"
    found = (path for path in (root / "examples").rglob("*") if path.suffix in (".toml", ".py"))
    places = {path.relative_to(root): path for path in sorted(found)}
    return places | {Path("hil", name): rigs / name for name in _RIG_FILES}


def _write(contents: dict[Path, bytes], force: bool) -> None:
    """These files are for editing, so one that is not known to be untouched stays where it is."""
    from eelbot.common.output import ledger, whole_files

    try:
        for path, content in list(contents.items()):
            if force and path.is_file():
                if path.read_bytes() == content:
                    del contents[path]
                elif not ledger.is_disposable(path.resolve()):
                    cause = "may hold your own work, so nothing replaces it; move it away"
                    raise InputError(f"{path}: {cause}")
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    with whole_files(list(contents), force) as files:
        for file, content in zip(files, contents.values(), strict=True):
            file.write(content)
