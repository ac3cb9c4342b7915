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
# Cheapest first. Names load on first use, so that `eel --help` does not wait for numba.
_MODULES = ("errors", "robot", "robot.kinematics", "scenario", "live.api", "runs.api")


def __getattr__(name: str) -> Any:
    if name in __all__:
        for module in _MODULES:
            if value := getattr(importlib.import_module(f".{module}", __name__), name, None):
                return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
