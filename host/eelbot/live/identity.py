"""Finds out which robot is connected, by asking its head for the robot file that it carries."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from eelbot.analysis.robot_match import robot_digest, sized, sized_by_digest
from eelbot.common.errors import EelError, InputError
from eelbot.model.robot import Robot, load_robot
from eelbot.model.robot.carried import all_differences
from eelbot.model.robot.keys import Difference
from eelbot.model.robot.pins import own_pin_file
from eelbot.model.robot.settings import FileDigest, file_digest
from eelbot.protocol.frames import CRANKS, HEAD_ROBOT, IDENTITY, MAX_VERTEBRAE, NODE_STATUS

from .monitor import Monitor
from .requests import Connection
from .settings.flash import FlashReader
from .settings.names import Setting

Warn = Callable[[str], None]

_TOO_OLD = "its firmware is from release 0.1; run eel update"


@dataclass(frozen=True)
class Identified:
    robot: Robot
    source: Literal["robot", "file", "default"]  # the last two only if the robot cannot tell
    differences: Sequence[Difference] = ()  # of the given file
    why_not: str = ""  # why the robot could not tell
    is_another_shape: bool = False  # than the given file's

    def check(self, warn: Warn, is_named: bool = True) -> None:
        """Warn of each difference, but refuse another shape, which is most likely another robot.

        A file that the user has not named is refused only if there is no other to go by.
        """
        if self.is_another_shape and (is_named or self.source != "robot"):
            keys = [one for one in self.differences if one.key.startswith(("vertebrae", "wrist."))]
            raise InputError(
                "--robot: the head was set up for another number of vertebrae or nodes, or other "
                f"wrists, than this file describes{''.join(f'; {one}' for one in keys)}"
            )
        for warning in self.warnings():
            warn(warning)

    def warnings(self) -> Iterator[str]:
        if self.source != "robot":
            taken = "the given one" if self.source == "file" else "the default robot's"
            yield (
                f"the robot does not tell its robot file ({self.why_not}), so {taken} is assumed, "
                "and its protections are unknown"
            )
        for difference in self.differences:
            yield f"{difference}; the robot's own file is used"


def reported_digest(monitor: Monitor) -> FileDigest | None:
    reported = monitor.values(HEAD_ROBOT)
    return FileDigest(int(reported["fixed"]), int(reported["adjustable"])) if reported else None


def identify(monitor: Monitor, connection: Connection, given: Robot | None) -> Identified:
    """Ask the head for its robot file, unless its digest shows that the file is already known.

    If it cannot tell, that is the given robot, or the default one at the size that the head has.
    """
    shape = monitor.values(IDENTITY).get("robot")
    guess = given or _default_robot(monitor, shape)
    if reported_digest(monitor) == file_digest(guess) and not own_pin_file(guess):
        return Identified(guess, "robot")
    try:
        carried, why_not = FlashReader(connection).robot(), _TOO_OLD
    except EelError as error:
        carried, why_not = None, str(error)
    if not carried:
        is_another = bool(given) and shape not in (None, robot_digest(guess))
        return Identified(guess, "file" if given else "default", (), why_not, is_another)
    if not given:
        return Identified(carried, "robot")
    is_another = robot_digest(carried) != robot_digest(given)
    return Identified(carried, "robot", all_differences(carried, given), "", is_another)


def _default_robot(monitor: Monitor, shape: float | None) -> Robot:
    numbers = range(1, MAX_VERTEBRAE + 1)
    heard = max((n for n in numbers if monitor.values(CRANKS, n)), default=0)
    nodes = max((n for n in numbers if monitor.values(NODE_STATUS, n)), default=0)
    default = load_robot()
    return sized_by_digest(default, shape) or sized(default, heard, 2 if heard > nodes else 1)


def with_settings(robot: Robot, values: Mapping[Setting, float]) -> Robot:
    """The robot, with the values of these settings in place of its file's."""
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
