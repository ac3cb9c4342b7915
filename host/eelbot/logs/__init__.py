"""CAN logs: read them, decode them, write them, and tell what happened in them.

`readers/` opens a log of any format, `decoding/` turns its frames into physical values, `writers/`
writes candump text, run folders and decoded values, and `timeline/` finds a run's events. The
modules here are what those share, such as the frame arrays and the run's clock.
"""

from .arrays import FRAME_DTYPE, OPERATOR_BUS, Frames

__all__ = ["FRAME_DTYPE", "OPERATOR_BUS", "Frames"]
