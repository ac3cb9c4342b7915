"""`eel flash` installs the firmware on one board, or on each in turn, through its USB port."""

import dataclasses
import json
import os
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

import typer

from eelbot.common.errors import EelError, InputError
from eelbot.common.interrupts import stop_signals

from ..options import InstallOptions, check_range, command, option, switch
from ..output import INTERRUPTED, say
from ..robots import warn_of_protections_off

if TYPE_CHECKING:
    from eelbot.deploy.flashing import FlashResult


@command
def flash(
    cli: InstallOptions,
    port: str | None = option("--port PORT", "One board's USB port, as a path or id:SERIAL."),
    node: int | None = option("--node N", "Flash only this node, counted from 1."),
    head: bool = switch("--head", "Flash only the head."),
    calibration: Literal["keep", "erase"] | None = option(
        "--calibration", "Keep or erase the calibration of a board that was another node."
    ),
    timeout_s: float = option("--timeout S", "How long a board may take to answer or boot.", 10),
) -> None:
    """Install the firmware by USB.

    It flashes one board, or every board that the robot file lists.
    """
    from eelbot.deploy.flashing import FlashResult, flash_board
    from eelbot.deploy.survey import Timeouts, robot_on
    from eelbot.model.robot.names import board_name

    from .. import bundles

    if node is not None and node < 1:
        raise InputError("--node counts from 1; for the head, give --head")
    if head and node:
        raise InputError("give --node or --head, not both")
    check_range("--timeout", timeout_s, 0.1, 600, "seconds")
    ports = _ports(cli, port, 0 if head else node)
    limits, results = Timeouts(timeout_s, 6 * timeout_s), []
    bundle = bundles.given_bundle(cli, max(ports))
    if not bundle or bundles.needs_carried_robot(bundle, cli.robot_file):
        try:
            with robot_on(str(port), limits) as carried:  # With no robot file, it is the only port.
                bundle = bundles.bundle_keeping(carried, bundle, "this board", max(ports))
        except EelError as error:
            kind = InputError if isinstance(error, InputError) else EelError
            raise kind(f"{port}: {error}") from None
    warn_of_protections_off(bundle.robot)
    version = f"{bundle.version:08x}"
    with stop_signals() as stop:
        for number, its_port in ports.items():
            if its_port is None or stop.is_set():
                cause = "not tried: interrupted" if its_port else "has no port in the robot file"
                results.append(FlashResult(number, its_port, error=cause))
            else:
                results.append(flash_board(bundle, number, its_port, calibration, limits, stop))
            if not cli.as_json:
                width = max(len(one or "") for one in ports.values())
                with suppress(OSError):  # A closed pipe must not leave the boards on two versions.
                    print(_row(results[-1], version, width), flush=True)
    failed = [board_name(result.node) for result in results if not result.ok]
    if cli.as_json:
        boards = [
            dataclasses.asdict(one) | {"differences": [d._asdict() for d in one.differences]}
            for one in results
        ]
        print(json.dumps({"version": version, "ok": not failed, "boards": boards}))
    else:
        changed = dict.fromkeys(d for one in results if one.ok for d in one.differences)
        stored = (setting for one in results for setting in one.stored)
        with suppress(OSError):
            for line in (*bundles.changed_lines(changed), *bundles.stored_lines(stored)):
                print(line)
    if failed:
        say(f"not flashed: {', '.join(failed)}")
        raise typer.Exit(INTERRUPTED if stop.is_set() else 1)


def _ports(cli: InstallOptions, port: str | None, only: int | None) -> dict[int, str | None]:
    """The port of each board to flash: the one named, or all that the robot file lists."""
    from eelbot.deploy.repl import check_port
    from eelbot.model.robot.names import board_name

    robot = cli.robot()
    if port is not None:
        if only is None:
            raise InputError("with --port, say which board that is: --node N or --head")
        check_port(port)
        return {only: port}
    ports = {one.node: one.port for one in robot.board if only in (None, one.node)}
    if not any(ports.values()):
        whose = "any board" if only is None else board_name(only)
        advice = "give --port, or a [[board]] with a port in the robot file"
        raise InputError(f"no port is known for {whose}: {advice}")
    devices: dict[str, int] = {}
    for number, its_port in ports.items():
        try:
            if its_port:
                check_port(its_port)
                if (other := devices.setdefault(os.path.realpath(its_port), number)) != number:
                    raise InputError(f"port {its_port!r} leads to that of {board_name(other)}")
        except InputError as error:
            place = f"{cli.robot_file}: [[board]] of {board_name(number)}"
            raise InputError(f"{place}: {error}") from None
    return ports


def _row(result: "FlashResult", version: str, port_width: int) -> str:
    from eelbot.model.robot.names import board_name

    name = board_name(result.node)
    outcome = f"FAILED  {result.error}"
    if result.ok:
        outcome = f"ok      runs {version}, had {result.version_before or 'none'}"
    return f"{name:8} {result.port or '-':{port_width}}  {'; '.join([outcome, *result.notes])}"
