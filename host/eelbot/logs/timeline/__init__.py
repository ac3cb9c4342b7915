"""What happened in a run, and when. The simulator, a log and a live link all feed this one."""

from .observations import Observations
from .problems import Problem, board_name
from .timeline import Timeline

__all__ = ["Observations", "Problem", "Timeline", "board_name"]
