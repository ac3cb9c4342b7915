"""Run a log's commands through the simulated robot, and compare. docs/verify.md is the manual."""

from .methods import verify
from .verdict import Verdict

__all__ = ["Verdict", "verify"]
