"""Chooses the bundle that `eel flash` and `eel update` install, and prints what it changes."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from eelbot.analysis.robot_match import sized
from eelbot.common.errors import InputError
from eelbot.deploy import bundle as bundles
from eelbot.deploy.bundle import Bundle
from eelbot.deploy.bundle_folder import read_bundle
from eelbot.live.settings.stored import Stored
from eelbot.model.robot import Robot, load_robot
from eelbot.model.robot.carried import all_differences
from eelbot.model.robot.keys import Difference, differences

from .options import InstallOptions


def given_bundle(cli: InstallOptions, node: int) -> Bundle | None:
    """Read `--bundle`, or build one for `--robot`; None without either. It must have that node."""
    folder, robot_file = cli.bundle, cli.robot_file
    if folder:
        bundle = read_bundle(folder)
        _check_node(folder, bundle.nodes, node)
        if robot_file and (built_for := bundle.robot):
            _check_built_from(folder, built_for, robot_file)
        return bundle
    if not robot_file:
        return None
    robot = load_robot(robot_file)
    _check_node(robot_file, robot.nodes, node)
    return bundles.build_bundle(robot, bundles.BOARD_ARCH, robot_file.parent)


def needs_carried_robot(bundle: Bundle | None, robot_file: Path | None) -> bool:
    """Whether no robot was named. A bundle for the default robot may be a forgotten `--robot`."""
    return not bundle or (not robot_file and _is_default(bundle.robot))


def bundle_keeping(carried: Robot | None, bundle: Bundle | None, board: str, node: int) -> Bundle:
    """A bundle with which the board keeps the robot file that it carries."""
    if bundle:
        if not _is_default(carried):
            raise InputError(
                f"the bundle is for the default robot, but {board} carries "
                f"{'another' if carried else 'no'} robot file; build it with --robot, "
                "or to install the default robot, give its file here with --robot"
            )
        return bundle
    if not carried:
        raise InputError(
            f"{board} carries no robot file, being blank or from release 0.1; give it with --robot"
        )
    _check_node(f"the robot file on {board}", carried.nodes, node)
    return bundles.build_bundle(carried, bundles.BOARD_ARCH)


def changed_lines(found: Iterable[Difference]) -> Iterator[str]:
    return _section("The new robot file differs:", found)


def stored_lines(stored: Iterable[Stored]) -> Iterator[str]:
    return _section("Stored settings:", sorted(stored, key=lambda one: "kept" in one.outcome))


def _section(title: str, things: Iterable[object]) -> Iterator[str]:
    if lines := [f"  {thing}" for thing in things]:
        yield from (title, *lines)


def _is_default(robot: Robot | None) -> bool:
    return robot is not None and not differences(robot, load_robot())


def _check_built_from(folder: Path, built_for: Robot, file: Path) -> None:
    """A robot file that gives only its ports and its size goes with any bundle."""
    robot, default = load_robot(file), load_robot()
    is_bare = _is_default(sized(robot, default.vertebrae, default.vertebrae_per_node))
    if is_bare and any(board.port for board in robot.board):
        return
    if found := all_differences(built_for, robot):
        keys = "; ".join(one.told("in the bundle") for one in found)
        raise InputError(f"{folder}: was not built from {file} ({keys}); build it again")


def _check_node(source: object, nodes: int, node: int) -> None:
    if node > nodes:
        raise InputError(f"{source}: has {nodes} nodes, so no node {node}")
