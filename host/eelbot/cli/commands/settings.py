"""`eel settings` reads or changes the gains, limits and zeros that are stored on the boards."""

from typing import Literal

from eelbot.common.errors import EelError

from ..options import AddressOptions, Options, argument, command, option, switch
from ..output import warn
from ..robots import live_or_simulated


@command
def settings(
    cli: Options,
    address: AddressOptions,
    words: list[str] | None = argument(
        "NAME[=VALUE]", "Such as v03.q1.kp_v_per_rad=3000, limits, or 'v*.current_limit_a'.", None
    ),
    defaults: bool = switch("--defaults", "First drop every change stored on the boards."),
    zero_depth: bool = switch("--zero-depth", "Take the present depth as the surface."),
    imu: Literal["show", "forget"] | None = option(
        "--imu", "Show whether the IMU's calibration is stored, or make it calibrate afresh."
    ),
) -> None:
    """Read or change the gains, limits and zeros stored on the boards.

    With no --port or --interface, the robot is a simulated one.
    """
    from eelbot.live.settings.client import DEPTH_ZERO, SettingsClient
    from eelbot.live.settings.names import parse

    with live_or_simulated(address, cli) as (robot, connect, missing):
        words = [*(words or []), *[DEPTH_ZERO] * zero_depth]
        shown, changes = parse(robot, words if words or imu else ["*"])
        client = SettingsClient(connect())
        if zero_depth:
            changes |= client.surface_reading(robot)
        if changes or defaults:
            present = [node for node in range(robot.nodes + 1) if node not in missing]
            client.write(changes, present if defaults else ())
            if not address:
                warn("this robot is simulated, so the change ends with it")
        values = client.read([setting for setting in shown if setting.node not in missing])
        if imu == "forget":
            client.forget_imu_calibration()
        if imu:
            values["imu.calibration_stored"] = int(client.has_imu_calibration())
    if values:
        cli.print(values, *(f"{name} = {value:g}" for name, value in values.items()))
    if lacking := [n for n in missing if defaults or any(s.node == n for s in shown)]:
        nodes = ", ".join(f"node {n}" for n in lacking)
        raise EelError(f"{nodes}: not heard on bus 2, so left out")
