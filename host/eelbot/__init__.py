"""Simulate and pilot the eel robot. The names here are the whole public API."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import EelError, InputError
    from .live.api import LiveRobot, connect
    from .robot import Robot, load_robot
    from .robot.kinematics import wrist_fk, wrist_ik
    from .runs.api import Run, simulate
    from .scenario import Scenario, load_scenario

__all__ = [
    "EelError",
    "InputError",
    "LiveRobot",
    "Robot",
    "Run",
    "Scenario",
    "connect",
    "load_robot",
    "load_scenario",
    "simulate",
    "wrist_fk",
    "wrist_ik",
]
# Names load on first use, so that `eel --help` does not wait for numba.
_MODULES = {
    "errors": ("EelError", "InputError"),
    "live.api": ("LiveRobot", "connect"),
    "robot": ("Robot", "load_robot"),
    "robot.kinematics": ("wrist_fk", "wrist_ik"),
    "runs.api": ("Run", "simulate"),
    "scenario": ("Scenario", "load_scenario"),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
