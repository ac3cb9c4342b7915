"""The result of one check on one board: its diagnoses, figures and plots."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from eelbot.common.errors import EelError
from eelbot.model.robot.names import board_name
from eelbot.protocol.schema import Choices

Status = Literal["passed", "failed", "not run"]


class Diagnosis(NamedTuple):
    name: str
    text: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.text} {self.remedy}"


class CheckFailed(EelError):
    """Ends a check early. `node` is the board to blame, if it is known."""

    def __init__(self, diagnosis: Diagnosis, node: int | None = None) -> None:
        super().__init__(str(diagnosis))
        self.diagnosis, self.node = diagnosis, node


Line = tuple[list[float], list[float]]  # seconds and values


class CheckPlot(NamedTuple):
    title: str
    unit: str
    lines: dict[str, Line]  # by name
    event: tuple[str, float] | None = None  # what the check did, and at which second


def line_of(reports: Any, values: Any) -> Line:
    return (reports["t_ms"] / 1000).tolist(), values.tolist()


def rms(values: list[float]) -> float:
    return round(math.hypot(*values) / math.sqrt(len(values)), 3)


@dataclass
class CheckResult:
    check: str
    node: int
    diagnoses: list[Diagnosis] = field(default_factory=list)
    why_not_run: str = ""
    figures: dict[str, float] = field(default_factory=dict)
    note: str = ""  # on what the figures mean
    plots: list[CheckPlot] = field(default_factory=list)
    duration_s: float = 0.0  # of the robot's time

    @property
    def board(self) -> str:
        return board_name(self.node)

    @property
    def status(self) -> Status:
        return "failed" if self.diagnoses else "not run" if self.why_not_run else "passed"

    @property
    def explanation(self) -> str:
        if self.status == "not run":
            return f"Not run: {self.why_not_run}."
        return "\n".join(map(str, self.diagnoses))

    def fail(self, name: str, text: str, remedy: str) -> None:
        self.diagnoses.append(Diagnosis(name, text, remedy))


ResultsByNode = dict[int, CheckResult]


def firmware_diagnosis(table: Choices, name: str, what: str) -> Diagnosis:
    """Explain one of the firmware's faults, refusals or verdicts, from the protocol's table."""
    if not (reason := table.reason_of(name)):
        return Diagnosis(name, f"{what}: {name}.", "Check the board's power and bus 2.")
    return Diagnosis(name, f"{what}: {reason.cause}", reason.remedy)
