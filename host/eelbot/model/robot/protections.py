"""List the protections that cannot work because the robot file fits no sensor for them."""

from collections.abc import Iterator
from typing import NamedTuple

from .description import Robot
from .names import board_name


class Unprotected(NamedTuple):
    name: str  # of the fault that cannot be raised
    cause: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.name} protection is off: {self.cause} {self.remedy}"


def protections_off(robot: Robot) -> list[Unprotected]:
    return [*_leak(robot), *_hull_pressure(robot)]


def _leak(robot: Robot) -> Iterator[Unprotected]:
    boards = range(robot.nodes + 1)
    if not (lacking := [node for node in boards if not robot.has_leak_probe(node)]):
        return
    names = ", ".join(map(board_name, lacking))
    cause = "No board has a probe." if len(lacking) == len(boards) else f"No probe on {names}."
    yield Unprotected("leak", cause, "Fit them, and set leak_probe in the robot file.")


def _hull_pressure(robot: Robot) -> Iterator[Unprotected]:
    least_kpa, most_kpa = robot.sensors.hull_span_kpa
    low_kpa, high_kpa = robot.limits.hull_low_kpa, robot.limits.hull_high_kpa
    if not robot.sensors.hull_range_kpa:
        remedy = "Fit one, and set sensors.hull_range_kpa."
        yield Unprotected("hull_pressure", "The head has no sensor for it.", remedy)
    elif not least_kpa < low_kpa < high_kpa < most_kpa:
        cause = (
            f"The sensor reads only {least_kpa:g} to {most_kpa:g} kPa, "
            f"and cannot pass both limits, {low_kpa:g} and {high_kpa:g} kPa."
        )
        yield Unprotected("hull_pressure", cause, "Move the limits inside its range.")
