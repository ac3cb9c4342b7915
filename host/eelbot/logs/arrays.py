"""What reading a log gives: records of frames, and a stats of what was wrong with it."""

import numpy as np
from numpy.typing import NDArray

MAX_PAYLOAD = 64
MAX_STANDARD_ID = 0x7FF
MAX_EXTENDED_ID = 0x1FFFFFFF
ERROR_FLAG = 0x20000000  # in an identifier, as candump writes it

OPERATOR_BUS = 3  # what the operator sent; buses 1 to 3 are can0 to can2 in a log
FRAME_DTYPE = np.dtype(
    [("t_s", "f8"), ("bus", "u1"), ("id", "u4"), ("length", "u1"), ("data", "u1", 8)]
)
Frames = NDArray[np.void]


RECORD_DTYPE = np.dtype(
    [
        ("t_s", "f8"),  # as in the log; NaN if it has no times
        ("place", "i8"),  # the line, from 1; in a binary file, the frame
        ("id", "u4"),  # without flag bits; of an error frame, its class
        ("channel", "u2"),  # an index into `Log.channels`
        ("bus", "u1"),  # 1, 2 or OPERATOR_BUS, by content
        ("length", "u1"),  # bytes of `data`; of a remote frame, how many it asks for
        ("is_extended", "?"),
        ("is_remote", "?"),
        ("is_fd", "?"),
        ("is_bitrate_switched", "?"),
        ("is_error_passive", "?"),  # its sender was: an FD frame's error state indicator
        ("is_error", "?"),
        ("data", "u1", MAX_PAYLOAD),  # zeros beyond the payload
    ]
)
Records = NDArray[np.void]


def is_classic_data(records: Records) -> NDArray[np.bool_]:
    """Standard, classic data frames: the only kind that the robot speaks."""
    other = records["is_extended"] | records["is_remote"] | records["is_fd"] | records["is_error"]
    return np.asarray(~other)


def robot_frames_of(records: Records) -> Frames:
    frames = np.empty(len(records), FRAME_DTYPE)
    for name in ("t_s", "bus", "id", "length"):
        frames[name] = records[name]
    frames["data"] = records["data"][:, :8]
    return frames.compress(is_classic_data(records))
