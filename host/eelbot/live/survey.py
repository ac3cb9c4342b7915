"""Which robot is at the other end."""

from collections.abc import Mapping
from typing import Any

from ..analysis.layout import robot_digest, sized, sized_as_told
from ..errors import InputError
from ..protocol.frames import CRANKS, IDENTITY, MAX_VERTEBRAE, NODE_STATUS
from ..robot import Robot, load_robot
from ..settings.names import Setting
from .watch import Watch


def identify(watch: Watch, given: Robot | None) -> Robot:
    """The given robot, if the head agrees; else the default one, at the size that the head has."""
    digest = watch.values(IDENTITY).get("robot")
    if given:
        if digest not in (None, robot_digest(given)):
            raise InputError(
                "--robot: the head was set up for another number of vertebrae or nodes, or other "
                "wrists, than this file describes"
            )
        return given
    numbers = range(1, MAX_VERTEBRAE + 1)
    heard = max((n for n in numbers if watch.values(CRANKS, n)), default=0)
    nodes = max((n for n in numbers if watch.values(NODE_STATUS, n)), default=0)
    default = load_robot()
    return sized_as_told(default, digest) or sized(default, heard, 2 if heard > nodes else 1)


def with_settings(robot: Robot, values: Mapping[Setting, float]) -> Robot:
    """The robot file that says what the boards said."""
    tables: dict[str, Any] = robot.model_dump(exclude_none=True)
    own = {(one["vertebra"], one["motor"]): one for one in tables["motor"]}
    for setting, value in values.items():
        table, *_, key = setting.name.split(".")
        if not setting.motor:
            tables[table][key] = value
            continue
        vertebra, motor = place = robot.motors_of(setting.node)[setting.motor - 1]
        if abs(getattr(robot.motor_at(*place), key) - value) * setting.scale > 0.5:
            own.setdefault(place, {"vertebra": vertebra, "motor": motor})[key] = value
    return load_robot(tables | {"motor": list(own.values())})
