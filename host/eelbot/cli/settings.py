"""`eel settings`."""

import json
import sys
from typing import Annotated

import typer

from .options import Json, RobotFile


def settings(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME[=VALUE]]...",
            help="Such as v03.q1.kp_v_per_rad=3000, limits, or 'v*.q3.current_limit_a'.",
        ),
    ] = None,
    robot_file: RobotFile = None,
    defaults: Annotated[
        bool, typer.Option("--defaults", help="First drop every change stored on the boards.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Read or change the gains, limits and zero offsets that are stored on the boards."""
    from ..robot import load_robot
    from ..scenario import load_scenario
    from ..settings.client import SettingsClient
    from ..settings.names import Setting, select, settings_of

    robot = load_robot(robot_file)
    known = settings_of(robot)
    shown: list[Setting] = []
    changes: dict[Setting, int] = {}
    for word in words or ["*"]:
        pattern, is_change, text = word.partition("=")
        shown += (chosen := select(known, pattern))
        changes |= {setting: setting.to_raw(text) for setting in chosen if is_change}

    from ..sim.connection import SimulatedConnection
    from ..sim.simulation import Simulation
    from .compiling import compile_once

    compile_once()
    with Simulation(robot, load_scenario({"duration_s": 1})) as simulation:
        client = SettingsClient(SimulatedConnection(simulation))
        if changes or defaults:
            client.write(changes, range(robot.nodes + 1) if defaults else ())
            print("eel: this robot is simulated, so the change ends with it", file=sys.stderr)
        values = client.read(list(dict.fromkeys(shown)))
    print(json.dumps(values) if as_json else "\n".join(f"{k} = {v:g}" for k, v in values.items()))
