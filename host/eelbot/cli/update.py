"""`eel update`."""

import dataclasses
import json
from typing import TYPE_CHECKING, Annotated

import typer

from eelbot.common.errors import EelError, InputError

from .bundles import (
    BundleFolder,
    NewRobotFile,
    changed_lines,
    check_default,
    given_bundle,
    is_default,
    keeping_bundle,
    stored_lines,
    warn_of_protections,
)
from .messages import say, tell, warn
from .options import INTERRUPTED, Channels, Interface, Json, Port, address
from .progress import progress

if TYPE_CHECKING:
    from eelbot.deploy.bundle import Bundle
    from eelbot.deploy.update.procedure import BoardResult
    from eelbot.live.requests import Connection
    from eelbot.model.robot.keys import Difference


def update(
    port: Port = None,
    interface: Interface = None,
    channels: Channels = None,
    robot_file: NewRobotFile = None,
    bundle_folder: BundleFolder = None,
    without: Annotated[
        list[int] | None,
        typer.Option("--without-node", metavar="N", help="Leave a dead node out. May be repeated."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Install the firmware on a sealed robot, through its head."""
    from eelbot.deploy.update.procedure import await_head, lasting_robot, update_robot
    from eelbot.live.requests import WireConnection
    from eelbot.model.robot import load_robot

    if not (where := address(port, interface, channels)):
        raise InputError("name the robot: --port PORT, or --interface NAME --channel NAME")
    if min(without or [1]) < 1:
        raise InputError("--without-node counts from 1; no update can go without the head")
    robot, last = load_robot(robot_file) if robot_file else None, max(without or [0])
    bundle = given_bundle(bundle_folder, robot, robot_file, last)
    try:
        with where.open(robot or (bundle.robot if bundle else None)) as wire:
            await_head(connection := WireConnection(wire))
            if bundle and not robot and is_default(bundle):
                check_default(lasting_robot(connection), "the head")
            differences = _differences(connection, bundle) if bundle else []
            bundle = bundle or keeping_bundle(lasting_robot(connection), "the head", last)
            warn_of_protections(bundle)
            for line in changed_lines(differences or ()):
                tell(line) if as_json else print(line, flush=True)
            with progress("Updating", 1) as show:
                results = update_robot(
                    connection, bundle, lambda _, done: show(done), without or ()
                )
    except KeyboardInterrupt:
        advice = "each board restarts on a whole version within 40 s; run eel update again"
        say(f"interrupted; {advice}")
        raise typer.Exit(INTERRUPTED) from None
    version = f"{bundle.version:08x}"
    print(_as_json(results, version, differences) if as_json else _describe(results, version))
    if failed := [_name(board) for board in results if board.cause]:
        raise EelError(f"the update failed on: {', '.join(failed)}")


def _differences(connection: "Connection", bundle: "Bundle") -> "list[Difference] | None":
    """None if the robot or the bundle cannot tell its file."""
    from eelbot.deploy.update.procedure import lasting_robot
    from eelbot.model.robot.carried import all_differences

    try:
        old, new = lasting_robot(connection), bundle.robot
    except EelError as error:  # A file that cannot be read must be replaceable.
        warn(f"cannot show what changes: {error}")
        return None
    return all_differences(old, new) if old and new else None


def _as_json(
    results: "list[BoardResult]", version: str, differences: "list[Difference] | None"
) -> str:
    boards = [
        {
            "node": board.node,
            "result": board.result,
            "error": board.cause,
            "version_before": None if board.old_version is None else f"{board.old_version:08x}",
            "firmware": board.digest,
            "stored": list(map(dataclasses.asdict, board.stored)),
        }
        for board in results
    ]
    changes = None if differences is None else [one._asdict() for one in differences]
    is_done = not any(board.cause for board in results)
    return json.dumps({"version": version, "ok": is_done, "boards": boards, "differences": changes})


def _describe(results: "list[BoardResult]", version: str) -> str:
    lines = [f"{_name(board):8} {_outcome(board, version)}" for board in results]
    lines += stored_lines(one for board in results for one in board.stored)
    if not results[0].has_restarted:
        lines.append("No board has restarted, so the zeros are kept.")
    elif any(board.result == "left_out" for board in results):
        lines.append("All zeros are lost: home or zero a vertebra at a time, and arm degraded.")
        lines.append("If a node comes back, run eel update again.")
    else:
        lines.append("Every board has restarted and lost its zeros: home the robot.")
    return "\n".join(lines)


def _name(board: "BoardResult") -> str:
    from eelbot.logs.timeline import board_name

    return board_name(board.node)


def _outcome(board: "BoardResult", version: str) -> str:
    if board.old_version is None:
        return "left out   keeps the version that it has"
    old = f"{board.old_version:08x}"
    if board.cause:
        is_back = old != version and board.digest == board.old_version & 0xFFFF
        return f"FAILED     {board.cause}" + (f"; it is back on {old}" if is_back else "")
    texts = {"updated": f"runs {version}, had {old}", "unchanged": f"already runs {version}"}
    return f"{board.result.replace('_', ' '):10} {texts.get(board.result, f'runs {old}')}"
