"""Rebuild a run from its frames alone, and verify a log against the simulator.

`rebuild.analyse` loads a `Capture` and makes a summary and a trace of it, with the other modules'
help. Only `verify/` needs numba.
"""

from .rebuild import Analysis, analyse

__all__ = ["Analysis", "analyse"]
