"""What a pass over a log has found besides its frames: counts, damaged lines and notes."""

import re
from dataclasses import dataclass, field

MAX_CHANNELS = 1000
KEPT = 10  # of each kind of trouble, how many are located; all are counted
_QUOTED_CHARACTERS = 60
_UTF16 = re.compile(r"(?:[^\0]\0){4}")


class UnreadableError(Exception):
    """Why a file cannot be read. `Log` adds the file's name."""


class MalformedError(ValueError):
    """Why a line is no frame."""


@dataclass(frozen=True, order=True)
class Damage:
    place: int
    cause: str
    place_name: str = "line"

    def __str__(self) -> str:
        return f"{self.place_name} {self.place}: {self.cause}"


@dataclass
class ReadStats:
    """What one pass over a log has found so far."""

    place_name: str = "line"
    frames: int = 0  # of every kind, error frames included
    error_frames: int = 0
    malformed: int = 0  # lines that are no frames, and a file's lost end
    damage: list[Damage] = field(default_factory=list)  # the first few of the malformed
    error_places: list[int] = field(default_factory=list)  # of the first few error frames
    notes: list[str] = field(default_factory=list)  # for the user, on how the log was read
    channels: list[str] = field(default_factory=list)  # as the log names them; "" for no name

    def channel(self, name: str) -> int:
        if name not in self.channels:
            if len(self.channels) == MAX_CHANNELS:
                raise UnreadableError(f"has more than the limit of {MAX_CHANNELS} channel names")
            self.channels.append(name)
        return self.channels.index(name)

    def add_malformed(self, place: int, cause: str, line: str) -> None:
        self.malformed += 1
        if len(self.damage) < KEPT:
            line = line.strip()
            if _UTF16.match(line):  # as PowerShell's >> appends it
                cause, line = "UTF-16 text; save it as UTF-8", ""
            quoted = repr(line[:_QUOTED_CHARACTERS]) + "..." * (len(line) > _QUOTED_CHARACTERS)
            self.damage.append(Damage(place, cause + f": {quoted}" * bool(line), self.place_name))

    def lost_end(self, place: int, cause: str) -> None:
        """The end of the file is lost. That is always listed, whatever came before it."""
        self.malformed += 1
        self.damage.append(Damage(place, cause, self.place_name))

    def add_error_frames(self, places: list[int]) -> None:
        self.error_frames += len(places)
        self.error_places = sorted(self.error_places + places)[:KEPT]
