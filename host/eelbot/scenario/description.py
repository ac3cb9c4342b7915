"""The scenario file."""

import logging
import os
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from ..files import PlacedError, Source, Table, load
from ..robot import Robot, load_robot
from ..robot.pins import ROBOT_FILE
from .commands import Command
from .expect import tidy_expectations
from .faults import Fault

_TOUR = Path(__file__).with_name("tour.toml")
_log = logging.getLogger(__name__)


class Scenario(Table):
    """A whole scenario. Its attributes are the keys and tables of the scenario file."""

    most_bytes: ClassVar[int] = 20_000_000  # A run's copy is longer than what was typed.

    format: Literal[1] = 1
    duration_s: float = Field(ge=0.01, le=3600)
    seed: int = Field(default=1, ge=0, lt=2**63)
    start: Literal["zeroed", "unknown"] = "zeroed"
    at: tuple[Command, ...] = ()
    fault: tuple[Fault, ...] = ()
    expect: dict[str, Any] = Field(default_factory=dict)

    @field_validator("expect")
    @classmethod
    def _tidy_expect(cls, raw: dict[str, Any]) -> dict[str, Any]:
        return tidy_expectations(raw)

    @model_validator(mode="after")
    def _fits_the_robot(self, info: ValidationInfo) -> Self:
        if isinstance(info.context, Robot):
            for i, fault in enumerate(self.fault):
                if misfit := fault.misfit(info.context):
                    raise PlacedError(("fault", i, misfit[0]), misfit[1])
            for i, command in enumerate(self.at):
                if (command.vertebra or 0) > info.context.vertebrae:
                    cause = f"the robot has {info.context.vertebrae} vertebrae"
                    raise PlacedError(("at", i, "vertebra"), cause)
        return self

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
    return load(Scenario, _TOUR if source is None else source, "scenario", robot)


def robot_beside(scenario: object) -> Path | None:
    """The robot.toml in a scenario file's folder, which is its robot unless another is given."""
    if not isinstance(scenario, str | os.PathLike):
        return None
    path = Path(scenario).with_name(ROBOT_FILE) if os.path.isfile(scenario) else None
    if not (path and os.path.lexists(path)) or Path(scenario) == path:
        return None
    _log.warning(f"using {path}, the robot beside the scenario", extra={"is_doubt": False})
    return path


def scenario_template() -> str:
    return _TOUR.with_name("template.toml").read_text("utf-8")
