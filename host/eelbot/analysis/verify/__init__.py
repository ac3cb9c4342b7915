"""Runs a log's commands through the simulated robot and compares, exactly or within tolerances."""

import dataclasses
from collections.abc import Callable

from eelbot.logs.readers.log import Log
from eelbot.model.robot import Robot, load_robot
from eelbot.model.robot.pins import without_pins

from .approximate.compare import verify_approximately
from .exact.compare import is_simulated_run, verify_exactly
from .verdict import Verdict


def verify(
    log: Log,
    robot: Robot | None = None,
    tolerance: float = 1.0,
    show_progress: Callable[[float], None] = lambda done: None,
) -> Verdict:
    """Verify a log by the method that suits it. `tolerance` scales the tolerances, if any."""
    own_file = log.robot_file()
    own_robot = load_robot(own_file) if own_file else None
    if not own_robot or not is_simulated_run(log.path.parent):
        return verify_approximately(log, robot or own_robot, tolerance, show_progress)
    if not robot or without_pins(robot) == without_pins(own_robot):
        verdict = verify_exactly(log, own_robot, show_progress)
        notes = ["A simulated run must repeat exactly, so no tolerance applies."] * (tolerance != 1)
    else:
        verdict = verify_approximately(log, robot, tolerance, show_progress)
        notes = ["The given robot is not this run's own, so the run cannot repeat bit for bit."]
    return dataclasses.replace(verdict, notes=notes + verdict.notes)
