"""What the robot is: its description, and the kinematics of its wrists."""

from .description import Robot, load_robot

__all__ = ["Robot", "load_robot"]
