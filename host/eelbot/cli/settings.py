"""`eel settings`."""

import json
from typing import Annotated, Literal

import typer

from eelbot.common.errors import EelError

from .messages import warn
from .options import Channels, Interface, Json, Port, RobotFile, address


def settings(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="NAME[=VALUE]",
            help="Such as v03.q1.kp_v_per_rad=3000, limits, or 'v*.q3.current_limit_a'.",
        ),
    ] = None,
    port: Port = None,
    interface: Interface = None,
    channels: Channels = None,
    robot_file: RobotFile = None,
    defaults: Annotated[
        bool, typer.Option("--defaults", help="First drop every change stored on the boards.")
    ] = False,
    zero_depth: Annotated[
        bool, typer.Option("--zero-depth", help="Take the present depth as the surface.")
    ] = False,
    imu: Annotated[
        Literal["show", "forget"] | None,
        typer.Option(help="Tell if the IMU's calibration is stored, or have it calibrate afresh."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Read or change the gains, limits and zeros stored on the boards.

    With no --port or --interface, the robot is a simulated one.
    """
    from eelbot.live.settings.client import SettingsClient
    from eelbot.live.settings.depth import DEPTH_ZERO, surface_reading
    from eelbot.live.settings.names import parse

    from .reaching import reach

    where = address(port, interface, channels)
    with reach(where, robot_file) as (robot, connect, missing):
        words = [*(words or []), *[DEPTH_ZERO] * zero_depth]
        shown, changes = parse(robot, words if words or imu else ["*"])
        client = SettingsClient(connection := connect())
        if zero_depth:
            changes |= surface_reading(connection, client, robot)
        if changes or defaults:
            present = [node for node in range(robot.nodes + 1) if node not in missing]
            client.write(changes, present if defaults else ())
            if not where:
                warn("this robot is simulated, so the change ends with it")
        values = client.read([setting for setting in shown if setting.node not in missing])
        if imu == "forget":
            client.forget_imu_calibration()
        if imu:
            values["imu.calibration_stored"] = int(client.has_imu_calibration())
    if values:
        lines = (f"{name} = {value:g}" for name, value in values.items())
        print(json.dumps(values) if as_json else "\n".join(lines))
    if lacking := [n for n in missing if defaults or any(s.node == n for s in shown)]:
        raise EelError(
            f"{', '.join(f'node {n}' for n in lacking)}: not heard on bus 2, so left out"
        )
