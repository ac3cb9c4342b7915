"""Whether frames are this robot's. Any vehicle's log has identifiers that the robot uses too."""

import numpy as np

from ..logs import Frames
from ..logs.records import MAX_STANDARD_ID
from ..logs.signals import columns
from ..protocol.frames import FRAMES, GAIT, HEAD_STATUS, numbers_of

_LEAST_BEATS = 10
_LEAST_IDENTS = 3  # as many as the operator alone sends
_LENGTHS = np.full(MAX_STANDARD_ID + 1, -1, np.int8)
for _frame in FRAMES:
    _LENGTHS[_frame.ident + np.array(numbers_of(_frame))] = _frame.length


def count_unknown(frames: Frames) -> int:
    """Frames of an unknown identifier, or shorter than their definition."""
    lengths = _LENGTHS[frames["id"]]
    return int(np.count_nonzero((lengths < 0) | (frames["length"] < lengths)))


def is_an_eel(frames: Frames) -> bool:
    """Nearly all fit the protocol, and not by the luck of one identifier; or its clock ticks."""
    fits = _LENGTHS[frames["id"]] == frames["length"]
    if fits.mean() > 0.9 and np.count_nonzero(np.bincount(frames["id"][fits])) >= _LEAST_IDENTS:
        return True
    for frame, signal in ((HEAD_STATUS, "uptime"), (GAIT, "time")):
        steps_ms = np.diff(np.unique(columns(frames, frame)[signal]))
        if len(steps_ms) >= _LEAST_BEATS and np.median(steps_ms) == frame.cycle_ms:
            return True
    return False
