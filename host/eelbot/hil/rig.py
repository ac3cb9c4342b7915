"""Read a rig file: the robot, the boards under test, their connections and the tolerances."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from eelbot.common.errors import InputError
from eelbot.common.toml_file import PlacedError, Table, load, path_from, unknown
from eelbot.model.robot import Robot, load_robot
from eelbot.model.robot.pins import with_pins_found


class RigBoard(Table):
    node: int = Field(ge=0, le=48, description="0 is the head")
    kind: Literal["motors", "serial"]
    port: str | None = Field(default=None, min_length=1, description="of a real serial board")
    virtual: bool = False

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        needs_port = self.kind == "serial" and not self.virtual
        if self.kind == "serial" and self.node == 0:
            raise PlacedError(("kind",), "the head's sensors cannot be simulated over its port")
        if needs_port and not self.port:
            raise PlacedError(("kind",), "a real serial board needs its port")
        if self.port and not needs_port:
            raise PlacedError(("port",), "only a real serial board is reached by a port")
        return self


class Can(Table):
    """The adapters on the two real buses, as python-can names them."""

    interface: str = Field(min_length=1)
    bus1: str = Field(min_length=1, coerce_numbers_to_str=True)
    bus2: str = Field(min_length=1, coerce_numbers_to_str=True)

    @model_validator(mode="after")
    def _can_be_opened(self) -> Self:
        from can import VALID_INTERFACES

        if (name := self.interface.lower()) not in VALID_INTERFACES:
            raise PlacedError(("interface",), unknown("interface", name, sorted(VALID_INTERFACES)))
        if self.bus1 == self.bus2:
            raise PlacedError(("bus2",), "each bus needs a channel of its own")
        return self


class Tolerances(Table):
    lost_frames_percent: float = Field(default=5.0, ge=0, le=20)
    clock_error_ms: float | None = Field(default=None, gt=0, le=2)
    rise_time_ms: float = Field(default=100.0, gt=0, le=300)
    overshoot_percent: float = Field(default=30.0, ge=0, le=100)
    step_error_deg: float = Field(default=0.15, gt=0, le=1)
    stop_ms: float = Field(default=20.0, ge=5, le=30)
    tracking_rms_deg: float = Field(default=0.5, gt=0, le=5)
    tick_us: float = Field(default=700.0, gt=0, le=1000)


class RigFile(Table):
    format: Literal[1] = 1
    robot_file: str | None = Field(default=None, min_length=1)
    robot: Robot | None = None
    can: Can | None = None
    tolerances: Tolerances = Field(default_factory=Tolerances)
    board: tuple[RigBoard, ...]

    @model_validator(mode="after")
    def _boards_go_together(self) -> Self:
        if self.robot_file and self.robot:
            raise PlacedError(("robot_file",), "give either this or [robot], not both")
        if not self.board:
            raise PlacedError(("board",), "list at least one board")
        first = self.board[0]
        for i, one in enumerate(self.board):
            if any(other.node == one.node for other in self.board[:i]):
                raise PlacedError(("board", i, "node"), "this board is listed twice")
            if one.port and any(other.port == one.port for other in self.board[:i]):
                raise PlacedError(("board", i, "port"), "another board has this port")
            if one.virtual != first.virtual:
                cause = "real and virtual boards cannot share a rig: only real ones are on a wire"
                raise PlacedError(("board", i), cause)
            if one.kind != first.kind and not one.virtual:
                cause = "real motors need real time, which a serial board cannot keep; use two rigs"
                raise PlacedError(("board", i, "kind"), cause)
        if first.virtual and self.can:
            raise PlacedError(("can",), "virtual boards use no adapters")
        if not (first.virtual or self.can):
            raise PlacedError(("board", 0), "a real board needs [can]; or add virtual = true")
        return self


@dataclass(frozen=True)
class Rig:
    path: Path
    robot: Robot
    robot_file: Path | None
    boards: dict[int, RigBoard]  # those under test, by node
    can: Can | None
    tolerances: Tolerances
    names_a_robot: bool = True

    @property
    def is_virtual(self) -> bool:
        return self.can is None

    @property
    def is_real_time(self) -> bool:
        return any(one.kind == "motors" and not one.virtual for one in self.boards.values())


def load_rig(path: Path, robot_file: Path | None = None) -> Rig:
    """Read a rig file, or for `virtual` the built-in one. `robot_file` replaces its robot."""
    if str(path) in ("virtual", "virtual.toml") and not path.is_file():
        path = _shipped("virtual.toml")
    file = load(RigFile, path, "rig")
    if file.robot_file and not robot_file:
        robot_file = path_from(path.parent, file.robot_file)
    robot = load_robot(robot_file) if robot_file else file.robot or load_robot()
    robot = with_pins_found(robot, path.parent)
    for number, one in enumerate(file.board, 1):
        if one.node > robot.nodes:
            cause = f"is node {one.node}, but the robot has {robot.nodes} nodes"
            raise InputError(f"{path}: [[board]] number {number} {cause}")
    boards = {one.node: one for one in sorted(file.board, key=lambda one: one.node)}
    is_named = bool(robot_file or file.robot)
    return Rig(path, robot, robot_file, boards, file.can, file.tolerances, is_named)


def _shipped(name: str) -> Path:
    in_wheel = Path(__file__).with_name("rigs") / name
    return in_wheel if in_wheel.exists() else Path(__file__).parents[3] / "hil" / name
