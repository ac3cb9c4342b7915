"""The robot file: its tables, the firmware settings that follow from it, and wrist kinematics."""

from .description import Robot, load_robot

__all__ = ["Robot", "load_robot"]
