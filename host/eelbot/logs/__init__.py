"""Recorded frames, as arrays and as files."""

from .candump import FRAME_DTYPE, OPERATOR_BUS, Frames, to_candump

__all__ = ["FRAME_DTYPE", "OPERATOR_BUS", "Frames", "to_candump"]
