"""Reach a live robot or, with no address, a simulated one whose time passes as a tool waits."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from eelbot.live.requests import Connection
from eelbot.live.transport.address import Address
from eelbot.model.robot import Robot, load_robot

from .messages import warn


class Reached(NamedTuple):
    robot: Robot
    connect: Callable[[], Connection]  # a second step, so that bad input waits for no simulator
    missing: list[int]  # nodes


@contextmanager
def reach(where: Address, robot_file: Path | None) -> Iterator[Reached]:
    robot = load_robot(robot_file)
    with ExitStack() as stack:
        if where:
            from eelbot.live.connected_robot import ConnectedRobot

            dive = ConnectedRobot.open(where, robot if robot_file else None, warn)
            stack.callback(dive.end)
            yield Reached(dive.robot, lambda: dive.session, dive.missing())
        else:
            yield Reached(robot, lambda: _simulated(stack, robot), [])


def _simulated(stack: ExitStack, robot: Robot) -> Connection:
    from eelbot.model.scenario import load_scenario
    from eelbot.sim.connection import SimulatedConnection
    from eelbot.sim.simulation import Simulation

    from .compiling import compile_once

    compile_once()
    simulation = stack.enter_context(Simulation(robot, load_scenario({"duration_s": 1})))
    return SimulatedConnection(simulation)
