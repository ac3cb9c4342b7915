"""`eel jog`."""

import json
import math
import sys
from contextlib import ExitStack, closing, redirect_stdout
from typing import Annotated

import typer

from eelbot.common.errors import InputError

from .messages import warn
from .options import INTERRUPTED, Channels, Interface, Json, MotorName, Port, RobotFile, address

_LEAST_A = 0.001


def jog(
    name: MotorName,
    current_a: Annotated[
        float | None,
        typer.Option("--current", metavar="A", help="At most the homing current; else a third."),
    ] = None,
    port: Port = None,
    interface: Interface = None,
    channels: Channels = None,
    robot_file: RobotFile = None,
    as_json: Json = False,
) -> None:
    """Move one motor while a key is held, and show its raw readings.

    With no --port or --interface, the robot is a simulated one.
    """
    from eelbot.live.bringup.keys import require_terminal
    from eelbot.live.bringup.motors import motor_named
    from eelbot.live.bringup.panel import Panel, most_current_a
    from eelbot.live.connected_robot import ConnectedRobot
    from eelbot.live.session import Session
    from eelbot.model.robot import load_robot

    where, robot = address(port, interface, channels), load_robot(robot_file)
    if current_a is not None and not _LEAST_A <= current_a < math.inf:
        raise InputError(f"--current must be {_LEAST_A} A or more; the keys give the direction")
    require_terminal()
    with ExitStack() as stack:
        if where:
            dive = ConnectedRobot.open(where, robot if robot_file else None, warn)
        else:
            from eelbot.live.transport.simulated import SimulatedRobot
            from eelbot.model.scenario import load_scenario

            from .compiling import compile_once

            motor_named(robot, name)
            compile_once()
            simulated = SimulatedRobot(robot, load_scenario({"duration_s": 1}))
            dive = ConnectedRobot(
                Session(stack.enter_context(closing(simulated)).open_wire()), robot
            )
        stack.callback(dive.end)
        motor = motor_named(dive.robot, name)
        most_a = most_current_a(dive, motor)
        if current_a and current_a > most_a:
            raise InputError(f"--current must be at most {motor.name}'s homing current, {most_a} A")
        panel = Panel(dive.session, motor, current_a or most_a / 3)
        with redirect_stdout(sys.stderr if as_json else sys.stdout):
            if not panel.run():
                raise typer.Exit(INTERRUPTED)
        if as_json:
            print(json.dumps({"motor": motor.name, "simulated": not where} | panel.readings()))
