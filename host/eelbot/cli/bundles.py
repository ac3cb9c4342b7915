"""Which bundle `eel flash` and `eel update` install, and what that does to a robot."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eelbot.common.errors import InputError

from .messages import warn_of_protections_off

if TYPE_CHECKING:
    from eelbot.deploy.bundle import Bundle
    from eelbot.live.settings.stored import Stored
    from eelbot.model.robot import Robot
    from eelbot.model.robot.keys import Difference

BundleFolder = Annotated[
    Path | None,
    typer.Option("--bundle", metavar="DIR", help="From eel build; else one is built now."),
]
NewRobotFile = Annotated[
    Path | None,
    typer.Option("--robot", metavar="FILE", help="The robot file; else the one that it carries."),
]


def given_bundle(
    folder: Path | None, robot: "Robot | None", robot_file: Path | None, node: int
) -> "Bundle | None":
    """Read one, or build one; None if neither is named. It must have that node."""
    from eelbot.deploy.bundle import BOARD_ARCH, build_bundle
    from eelbot.deploy.bundle_folder import read_bundle

    if folder:
        stored = read_bundle(folder)
        _check_node(folder, stored.nodes, node)
        if robot and robot_file and (built_for := stored.robot):
            _check_agreement(folder, built_for, robot, robot_file)
        return stored
    if not (robot and robot_file):
        return None
    _check_node(robot_file, robot.nodes, node)
    return build_bundle(robot, BOARD_ARCH, robot_file.parent)


def keeping_bundle(carried: "Robot | None", board: str, node: int) -> "Bundle":
    """Today's firmware, for the robot file that a board carries."""
    from eelbot.deploy.bundle import BOARD_ARCH, build_bundle

    if not carried:
        raise InputError(
            f"{board} carries no robot file, being blank or from release 0.1; give it with --robot"
        )
    _check_node(f"the robot file on {board}", carried.nodes, node)
    return build_bundle(carried, BOARD_ARCH)


def is_default(bundle: "Bundle") -> bool:
    """As is one from an `eel build` whose `--robot` was forgotten."""
    return bool((robot := bundle.robot) and _is_default(robot))


def check_default(carried: "Robot | None", board: str) -> None:
    """Unless it is asked for, the default robot goes only onto the default robot."""
    if not (carried and _is_default(carried)):
        raise InputError(
            f"the bundle is for the default robot, but {board} carries "
            f"{'another' if carried else 'no'} robot file; build it with --robot, "
            "or to install the default robot, give its file here with --robot"
        )


def warn_of_protections(bundle: "Bundle") -> None:
    if robot := bundle.robot:
        warn_of_protections_off(robot)


def changed_lines(differences: "Iterable[Difference]") -> Iterator[str]:
    return _section("The new robot file differs:", differences)


def stored_lines(stored: "Iterable[Stored]") -> Iterator[str]:
    return _section("Stored settings:", sorted(stored, key=lambda one: "kept" in one.outcome))


def _section(title: str, things: Iterable[object]) -> Iterator[str]:
    if lines := [f"  {thing}" for thing in things]:
        yield from (title, *lines)


def _is_default(robot: "Robot") -> bool:
    from eelbot.model.robot import load_robot
    from eelbot.model.robot.keys import differences

    return not differences(robot, load_robot())


def _check_agreement(folder: Path, built_for: "Robot", robot: "Robot", file: Path) -> None:
    """A file that says no more than its ports and its size goes with any bundle."""
    from eelbot.analysis.robot_match import sized
    from eelbot.model.robot import load_robot
    from eelbot.model.robot.carried import all_differences

    default = load_robot()
    is_bare = _is_default(sized(robot, default.vertebrae, default.vertebrae_per_node))
    if is_bare and any(board.port for board in robot.board):
        return
    if found := all_differences(built_for, robot):
        keys = "; ".join(one.told("in the bundle") for one in found)
        raise InputError(f"{folder}: was not built from {file} ({keys}); build it again")


def _check_node(source: object, nodes: int, node: int) -> None:
    if node > nodes:
        raise InputError(f"{source}: has {nodes} nodes, so no node {node}")
