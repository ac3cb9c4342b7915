"""`Problem`: a fault, a warning or a silence, with its cause, its remedy and its urgency."""

import math
from dataclasses import dataclass, field
from typing import Any

from eelbot.model.robot.names import board_name
from eelbot.protocol.choices import FAULT, WARNINGS
from eelbot.protocol.schema import Reason

# What a status shows although the firmware gives it no fault's number.
_SHOWN = (
    Reason(
        "bus2_off",
        "A board's bus 2 controller went bus-off. It restarts by itself.",
        "Check that board's transceiver and stub on bus 2.",
    ),
    Reason(
        "wrist_stopped",
        "A second fault switched this wrist off. Its node names only the first.",
        "Check its linkage and its encoders; then clear and home, or arm degraded.",
    ),
    Reason(
        "frames_lost",
        "The bus loses frames, although not for long enough to stop the robot.",
        "Check its connectors and termination; for bus 2, also whatever recorded it.",
    ),
    Reason(
        "not_heard",
        "Its frames are missing, so its state and any fault in that time are unknown.",
        "Check its power and wiring, and the link or adapter that recorded it.",
    ),
)
_REASONS = {reason.name: reason for reason in (*FAULT.reasons, *WARNINGS, *_SHOWN)}
_UNKNOWN = Reason("", "The firmware is newer than this program.", "Update eelbot.")
_LEVELS = ("fault", "warning", "gap")
# These can lose the robot, while any other fault only stops it.
_URGENT = ("leak", "battery_flat", "hull_pressure", "too_deep", "depth_unknown")
_RANKS = {name: rank for rank, name in enumerate((*_URGENT, "", *(w.name for w in WARNINGS)))}


@dataclass(eq=False)
class Problem:
    level: str  # one of _LEVELS
    name: str
    t_s: float
    node: int = 0
    source: str = ""  # by default the node's name
    place: dict[str, int] = field(default_factory=dict)  # `vertebra` and `motor`, if known
    is_numbered: bool = True  # by the firmware, as one of its faults or warnings
    ended_s: float = math.inf  # for a fault, by a clear
    sensed_until_s: float = -math.inf  # A leak, for one, outlasts a clear.
    began_unheard: bool = False  # It was there when its board was first heard, or heard again.
    root: "Problem | None" = None  # if this is only a consequence of that

    def __post_init__(self) -> None:
        self.source = self.source or board_name(self.node)
        self.reported_s = self.t_s  # A reset is told only after the boot, and then dated back.

    @property
    def end_s(self) -> float:
        return max(self.ended_s, self.sensed_until_s)

    @property
    def reason(self) -> Reason:
        return _REASONS.get(self.name, _UNKNOWN)

    @property
    def urgency(self) -> tuple[int, int]:
        """The lowest is the most urgent."""
        return _LEVELS.index(self.level), _RANKS.get(self.name, _RANKS[""])

    @property
    def text(self) -> str:
        if self.level == "gap":
            for_s = self.end_s - self.t_s
            until = "from here on" if self.end_s == math.inf else f"for {for_s:.2f} s"
            return f"{self.source} not heard {until}"
        if self.level == "warning" and self.is_numbered:
            return self.name
        place = " ".join(f"{key} {number}" for key, number in self.place.items())
        return f"{self.name} ({self.source}{place and ', '}{place})"

    def as_json(self) -> dict[str, Any]:
        return {
            "t_s": self.t_s,
            "source": self.source,
            "name": self.name,
            **self.place,
            "cause": self.reason.cause,
            "remedy": self.reason.remedy,
            "consequence_of": self.root.name if self.root else None,
        }
