"""A run's timeline: what happened, when, and why. A simulation, a log and a live link all feed it.

`Observations` reduces frames to changes and gaps. `Timeline` turns those into events and problems,
with the help of the other modules here.
"""

from .observations import Observations
from .problems import Problem
from .timeline import Timeline

__all__ = ["Observations", "Problem", "Timeline"]
