"""Find a user's own pin file, and copy it along whenever the robot file is copied."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from eelbot.common.toml_file import path_from, to_toml

from .hardware import BoardsTable

if TYPE_CHECKING:
    from .description import Robot

ROBOT_FILE, PIN_FILE = "robot.toml", "robot_pins.py"


def own_pin_file(robot: "Robot", folder: Path = Path()) -> Path | None:
    """Its path, or None for a known board. `folder` holds the robot file."""
    pins = robot.boards.pins
    return path_from(folder, pins) if pins.lower().endswith(".py") else None


def with_pins_found(robot: "Robot", folder: Path) -> "Robot":
    """The same robot, with an absolute path to its pin file."""
    path = own_pin_file(robot, folder)
    return _with_pins(robot, str(path.absolute())) if path else robot


def without_pins(robot: "Robot") -> "Robot":
    """The same robot on the default board, for simulations on other computers."""
    return _with_pins(robot, BoardsTable().pins)


def robot_files(robot: "Robot", as_text: Callable[["Robot"], str] = to_toml) -> dict[str, bytes]:
    """A robot file for another folder, and a copy of its pin file, by name."""
    path = own_pin_file(robot)
    try:
        pins = {PIN_FILE: path.read_bytes()} if path else {}
    except OSError:  # The path then stays, for the command that needs the file to name.
        pins = {}
    return {ROBOT_FILE: as_text(_with_pins(robot, PIN_FILE) if pins else robot).encode()} | pins


def _with_pins(robot: "Robot", pins: str) -> "Robot":
    return robot.model_copy(update={"boards": robot.boards.model_copy(update={"pins": pins})})
