"""The two numpy record types that hold frames, and conversions to them.

`Frames` hold only the standard data frames that the robot uses. `Records` hold any CAN frame.
"""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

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
FLAGS = {  # of a record, with their names in python-can
    "is_extended": "is_extended_id",
    "is_remote": "is_remote_frame",
    "is_fd": "is_fd",
    "is_bitrate_switched": "bitrate_switch",
    "is_error_passive": "error_state_indicator",
    "is_error": "is_error_frame",
}


def records_of(messages: Sequence[Any]) -> Records:
    """Convert python-can's messages. `place` and `channel` are left at 0."""
    records = np.zeros(len(messages), RECORD_DTYPE)
    records["t_s"] = [m.timestamp for m in messages]
    records["id"] = [m.arbitration_id & MAX_EXTENDED_ID for m in messages]
    records["bus"] = [getattr(m, "bus", 0) for m in messages]
    records["length"] = [min(m.dlc, 8) if m.is_remote_frame else len(m.data) for m in messages]
    for flag, name in FLAGS.items():
        records[flag] = list(map(attrgetter(name), messages))
    records["is_extended"] &= ~records["is_error"]
    payloads = b"".join(m.data.ljust(MAX_PAYLOAD, b"\0") for m in messages)
    records["data"] = np.frombuffer(payloads, np.uint8).reshape(-1, MAX_PAYLOAD)
    return records


def is_classic_data(records: Records) -> NDArray[np.bool_]:
    """Which are standard, classic data frames, the only kind that the robot uses."""
    other = records["is_extended"] | records["is_remote"] | records["is_fd"] | records["is_error"]
    return np.asarray(~other)


def robot_frames_of(records: Records) -> Frames:
    frames = np.empty(len(records), FRAME_DTYPE)
    for name in ("t_s", "bus", "id", "length"):
        frames[name] = records[name]
    frames["data"] = records["data"][:, :8]
    return frames.compress(is_classic_data(records))
