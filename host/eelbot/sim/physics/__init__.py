"""The robot's body in water: its links, motors, fins and battery. See docs/physics.md."""

from .constants import STEP_S
from .swimmer import Swimmer

__all__ = ["STEP_S", "Swimmer"]
