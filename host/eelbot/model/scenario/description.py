"""`Scenario`, the whole scenario file, and the choice of the robot that goes with it."""

import functools
import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, overload

from pydantic import Field, ValidationInfo, field_validator, model_validator

from eelbot.common.toml_file import PlacedError, Source, Table, as_source, load, read_text, to_toml
from eelbot.protocol.route import MOST_WAYPOINTS, Route

from ..robot import Robot, load_robot
from ..robot.pins import ROBOT_FILE
from .commands import Command
from .expect import tidy_expectations
from .faults import Fault
from .joint_file import JointFile, read_joint_file
from .place import Current, Launch, Pool, Positioning, Waypoint
from .route import TOO_MANY, points_of

JOINT_FILES = tuple(f"joints_{number:02d}.csv" for number in range(1, 21))  # in a run folder
_TOUR = Path(__file__).with_name("tour.toml")
_MAY_CARRY_ROBOT = re.compile(r"(?im)^[^\w\n#]*robot\b")  # It spares a long file a second parse.
_log = logging.getLogger(__name__)


class Scenario(Table):
    """A whole scenario. Its attributes are the keys and tables of the scenario file."""

    most_bytes: ClassVar[int] = 20_000_000  # A run's copy is longer than what was typed.

    format: Literal[1] = 1
    duration_s: float = Field(ge=0.01, le=3600)
    seed: int = Field(default=1, ge=0, lt=2**63)
    start: Literal["zeroed", "unknown"] = "zeroed"
    pool: Pool | None = None
    current: Current = Field(default_factory=Current)
    launch: Launch = Field(default_factory=Launch, validate_default=True)
    positioning: Positioning | None = None
    waypoint: tuple[Waypoint, ...] = ()
    at: tuple[Command, ...] = ()
    fault: tuple[Fault, ...] = ()
    expect: dict[str, Any] = Field(default_factory=dict)
    robot: Robot | None = Field(default=None, exclude=True)  # A run files its robot apart.

    @field_validator("expect")
    @classmethod
    def _tidy_expect(cls, raw: dict[str, Any]) -> dict[str, Any]:
        return tidy_expectations(raw)

    @field_validator("launch")
    @classmethod
    def _launch_into_the_pool(cls, launch: Launch, info: ValidationInfo) -> Launch:
        return launch.into(pool) if (pool := info.data.get("pool")) else launch

    @model_validator(mode="after")
    def _has_a_sound_route(self) -> Self:
        if len(self.waypoint) > MOST_WAYPOINTS:
            raise PlacedError(("waypoint", MOST_WAYPOINTS), TOO_MANY)
        for i, command in enumerate(self.at):
            if command.route and not self.waypoint:
                raise PlacedError(("at", i, "route"), "the scenario has no [[waypoint]] to follow")
        for i, waypoint in enumerate(self.waypoint):
            if self.pool and (misfit := waypoint.misfit(self.pool)):
                raise PlacedError(("waypoint", i, misfit[0]), misfit[1])
        return self

    @model_validator(mode="after")
    def _has_few_tables(self) -> Self:
        files = set()
        for i, command in enumerate(self.at):
            files |= {command.joints} - {None, False}
            if len(files) > len(JOINT_FILES):
                cause = f"a scenario can play at most {len(JOINT_FILES)} different files"
                raise PlacedError(("at", i, "joints"), cause)
        return self

    @model_validator(mode="after")
    def _fits_the_robot(self, info: ValidationInfo) -> Self:
        if isinstance(info.context, Robot):
            if self.pool and (misfit := self.launch.misfit(self.pool, info.context)):
                raise PlacedError(("launch", misfit[0]), misfit[1])
            for i, fault in enumerate(self.fault):
                if misfit := fault.misfit(info.context):
                    raise PlacedError(("fault", i, misfit[0]), misfit[1])
            for i, command in enumerate(self.at):
                if (command.vertebra or 0) > info.context.vertebrae:
                    cause = f"the robot has {info.context.vertebrae} vertebrae"
                    raise PlacedError(("at", i, "vertebra"), cause)
        return self

    @property
    def route(self) -> Route | None:
        """What the head must be told. None if it has no waypoints, and starts at the origin."""
        launch_m = self.launch.north_m, self.launch.east_m
        points = points_of(self.waypoint, self.launch.depth_m)
        return Route(points, launch_m) if points or any(launch_m) else None

    def too_late(self) -> list[str]:
        """The entries that come after the run's end."""
        return [
            f"{table}[{i}]"
            for table in ("at", "fault")
            for i, entry in enumerate(getattr(self, table), 1)
            if entry.t_s >= self.duration_s
        ]


def load_scenario(source: Source | None = None, robot: Robot | Source | None = None) -> Scenario:
    """Read a scenario file, or a mapping with the same keys. With neither, the built-in tour.

    Given a robot, also check that the parts which the scenario names exist.
    """
    if not (robot is None or isinstance(robot, Robot)):
        robot = load_robot(robot)
    source = _TOUR if source is None else source
    scenario = load(Scenario, source, "scenario", robot)
    if not any(command.joints for command in scenario.at):
        return scenario
    folder = Path() if isinstance(source, Mapping) else Path(source).parent
    read = functools.cache(lambda name: read_joint_file(name, folder, robot))
    at = (
        one.model_copy(update={"joints": read(one.joints)}) if one.joints else one
        for one in scenario.at
    )
    return scenario.model_copy(update={"at": tuple(at)})


def scenario_files(scenario: Scenario, name: str) -> dict[str, bytes]:
    """A scenario file for another folder, and a copy of each of its tables, by name."""
    files = {
        one.joints: one.joints.text for one in scenario.at if isinstance(one.joints, JointFile)
    }
    names = dict(zip(files, JOINT_FILES, strict=False))
    at = (
        one.model_copy(update={"joints": names[one.joints]}) if one.joints in names else one
        for one in scenario.at
    )
    copy = scenario.model_copy(update={"at": tuple(at)})
    return {name: to_toml(copy).encode()} | {names[file]: files[file].encode() for file in files}


@overload
def robot_beside(scenario: Path | None) -> Path | None: ...
@overload
def robot_beside(scenario: Scenario | Source) -> Path | Robot | None: ...
def robot_beside(scenario: Scenario | Source | None) -> Path | Robot | None:
    """Its robot unless another is given: its own `[robot]`, or the robot.toml in its folder."""
    if isinstance(scenario, Mapping) and "robot" in scenario:
        scenario = load_scenario(scenario)
    if isinstance(scenario, Scenario):
        return scenario.robot
    if not (isinstance(scenario, str | os.PathLike) and os.path.isfile(scenario)):
        return None
    text = read_text(Path(scenario), Scenario.most_bytes)
    if _MAY_CARRY_ROBOT.search(text) and load_scenario(scenario).robot:
        return Path(scenario)
    path = Path(scenario).with_name(ROBOT_FILE)
    if not os.path.lexists(path) or Path(scenario) == path:
        return None
    _log.warning(f"using {path}, the robot beside the scenario", extra={"is_doubt": False})
    return path


def load_both(
    scenario: Scenario | Source | None,
    robot: Robot | Source | None,
    duration_s: float | None = None,
) -> tuple[Robot, Scenario, tuple[Path, ...]]:
    """The robot and the scenario that a public function was given, and the files among them.

    The robot is by default the one beside the scenario. `duration_s` stands in if the scenario is
    none, or a mapping without one.
    """
    if duration_s and (scenario is None or isinstance(scenario, Mapping)):
        scenario = {"duration_s": duration_s, **(scenario or {})}
    if robot is None and scenario is not None:
        robot = robot_beside(scenario)
    files = tuple(Path(one) for one in (scenario, robot) if isinstance(one, str | os.PathLike))
    robot = load_robot(as_source(robot))
    return robot, load_scenario(as_source(scenario), robot), files


def scenario_template() -> str:
    return _TOUR.with_name("template.toml").read_text("utf-8")
