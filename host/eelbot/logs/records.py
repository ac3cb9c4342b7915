"""What reading a log gives: records of frames, and a tally of what was wrong with it."""

import re
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from .candump import FRAME_DTYPE, Frames

MAX_PAYLOAD = 64
MAX_STANDARD_ID = 0x7FF
MAX_EXTENDED_ID = 0x1FFFFFFF
ERROR_FLAG = 0x20000000  # in an identifier, as candump writes it
MAX_CHANNELS = 1000
KEPT = 10  # of each kind of trouble, how many are located; all are counted
_QUOTED_CHARACTERS = 60
_UTF16 = re.compile(r"(?:[^\0]\0){4}")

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


class UnreadableError(Exception):
    """Why a file cannot be read. `Log` adds the file's name."""


@dataclass
class Counts:
    frames: int = 0  # of every kind, error frames included
    error_frames: int = 0
    malformed: int = 0  # lines that are no frames, and a file's lost end


@dataclass(frozen=True, order=True)
class Damage:
    place: int
    cause: str
    place_name: str = "line"

    def __str__(self) -> str:
        return f"{self.place_name} {self.place}: {self.cause}"


@dataclass
class Tally:
    """What one pass over a log has found so far."""

    place_name: str = "line"
    counts: Counts = field(default_factory=Counts)
    damage: list[Damage] = field(default_factory=list)
    error_places: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    channels: list[str] = field(default_factory=list)

    def channel(self, name: str) -> int:
        if name not in self.channels:
            if len(self.channels) == MAX_CHANNELS:
                raise UnreadableError(f"has more than the limit of {MAX_CHANNELS} channel names")
            self.channels.append(name)
        return self.channels.index(name)

    def malformed(self, place: int, cause: str, line: str) -> None:
        self.counts.malformed += 1
        if len(self.damage) < KEPT:
            line = line.strip()
            if _UTF16.match(line):  # as PowerShell's >> appends it
                cause, line = "UTF-16 text; save it as UTF-8", ""
            quoted = repr(line[:_QUOTED_CHARACTERS]) + "..." * (len(line) > _QUOTED_CHARACTERS)
            self.damage.append(Damage(place, cause + f": {quoted}" * bool(line), self.place_name))

    def lost_end(self, place: int, cause: str) -> None:
        """Always located, however much came before it."""
        self.counts.malformed += 1
        self.damage.append(Damage(place, cause, self.place_name))

    def error_frames(self, places: list[int]) -> None:
        self.counts.error_frames += len(places)
        self.error_places = sorted(self.error_places + places)[:KEPT]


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
