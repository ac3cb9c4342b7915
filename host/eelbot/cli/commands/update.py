"""`eel update` installs the firmware on every board of a sealed robot, through the head."""

import dataclasses
from typing import TYPE_CHECKING

from eelbot.common.errors import EelError, InputError

from ..options import AddressOptions, InstallOptions, command, option
from ..output import labelled, on_interrupt, progress, tell, warn
from ..robots import warn_of_protections_off

if TYPE_CHECKING:
    from eelbot.deploy.update.procedure import BoardResult


@command
def update(
    cli: InstallOptions,
    address: AddressOptions,
    without: list[int] | None = option("--without-node N", "Skip a dead node. May be repeated."),
) -> None:
    """Install the firmware on a sealed robot, through its head."""
    from eelbot.deploy.update.procedure import await_head, lasting_robot, update_robot
    from eelbot.live.requests import WireConnection
    from eelbot.model.robot.carried import all_differences
    from eelbot.model.robot.names import board_name

    from .. import bundles

    address.require()
    if min(without or [1]) < 1:
        raise InputError("--without-node counts from 1; no update can go without the head")
    robot, last = cli.given_robot(), max(without or [0])
    bundle = bundles.given_bundle(cli, last)
    with (
        on_interrupt("each board restarts on a whole version within 40 s; run eel update again"),
        address.open(robot or (bundle.robot if bundle else None)) as wire,
    ):
        await_head(connection := WireConnection(wire))
        if not bundle or bundles.needs_carried_robot(bundle, cli.robot_file):
            carried = lasting_robot(connection)
            bundle = bundles.bundle_keeping(carried, bundle, "the head", last)
        else:
            try:
                carried = lasting_robot(connection)
            except EelError as error:  # A robot file that cannot be read must be replaceable.
                warn(f"cannot show what changes: {error}")
                carried = None
        changes = all_differences(carried, new) if carried and (new := bundle.robot) else None
        warn_of_protections_off(bundle.robot)
        for line in bundles.changed_lines(changes or ()):
            tell(line) if cli.as_json else print(line, flush=True)
        with progress("Updating") as show:
            results = update_robot(connection, bundle, lambda _, done: show(done), without or ())
    version = f"{bundle.version:08x}"
    failed = [board_name(board.node) for board in results if board.cause]
    summary = {"version": version, "ok": not failed, "boards": list(map(_as_json, results))}
    cli.print(
        summary | {"differences": None if changes is None else [one._asdict() for one in changes]},
        labelled((board_name(board.node), _outcome(board, version)) for board in results),
        *bundles.stored_lines(one for board in results for one in board.stored),
        _advice(results),
    )
    if failed:
        raise EelError(f"the update failed on: {', '.join(failed)}")


def _as_json(board: "BoardResult") -> dict[str, object]:
    return {
        "node": board.node,
        "result": board.result,
        "error": board.cause,
        "version_before": None if board.old_version is None else f"{board.old_version:08x}",
        "firmware": board.digest,
        "stored": list(map(dataclasses.asdict, board.stored)),
    }


def _advice(results: "list[BoardResult]") -> str:
    if not results[0].has_restarted:
        return "No board has restarted, so the zeros are kept."
    if any(board.result == "left_out" for board in results):
        return (
            "All zeros are lost: home or zero a vertebra at a time, and arm degraded.\n"
            "If a node comes back, run eel update again."
        )
    return "Every board has restarted and lost its zeros: home the robot."


def _outcome(board: "BoardResult", version: str) -> str:
    if board.old_version is None:
        return "left out   keeps the version that it has"
    old = f"{board.old_version:08x}"
    if board.cause:
        is_back = old != version and board.digest == board.old_version & 0xFFFF
        return f"FAILED     {board.cause}" + (f"; it is back on {old}" if is_back else "")
    texts = {"updated": f"runs {version}, had {old}", "unchanged": f"already runs {version}"}
    return f"{board.result.replace('_', ' '):10} {texts.get(board.result, f'runs {old}')}"
