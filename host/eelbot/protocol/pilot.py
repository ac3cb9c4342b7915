"""The operator's side of the protocol, without any I/O: what to send, given what was heard."""

import binascii
from collections import deque
from dataclasses import dataclass

from .frames import (
    ACTION,
    ESTOP,
    HEAD_STATUS,
    OPERATOR_ACTION,
    OPERATOR_FINS,
    OPERATOR_GAIT,
    RESULT,
    STATE,
)
from .schema import Frame

CYCLE_S = OPERATOR_GAIT.cycle_ms / 1000
# As long as the head's own timeout: an arm held up by a dead link must not start the robot later.
_ACTION_LIFE_S = 0.5

RawFrame = tuple[int, bytes]


@dataclass(frozen=True)
class Sticks:
    """All that the operator holds steady, under the names of the scenario file."""

    frequency_hz: float = 0.0
    amplitude_deg: float = 0.0
    taper: float = 2 / 7
    wavelength_vertebrae: float = 12.0
    yaw_bend_deg: float = 0.0
    pitch_bend_deg: float = 0.0
    twist_deg: float = 0.0
    fin_pitch_deg: float = 0.0
    fin_roll_deg: float = 0.0


@dataclass(frozen=True)
class Answer:
    action: str
    result: str  # a name from the result table, or "no_answer"
    node: int


class Pilot:
    """Call `frames` every CYCLE_S and after any change, and `hear` with what the robot sends."""

    def __init__(self) -> None:
        self.sticks = Sticks()
        self.answers: deque[Answer] = deque()
        self._counter = 0
        self._actions: deque[tuple[str, float]] = deque()
        self._number: int | None = None  # of the first action, once it has been sent
        self._acknowledged = 0
        self._is_stopping = False
        self._needs_pause = True

    def act(self, action: str, now_s: float) -> None:
        if action == "estop":
            self._is_stopping = True
            self._actions.clear()
            self._number = None
        else:
            self._actions.append((action, now_s))

    def frames(self, now_s: float) -> list[RawFrame]:
        sticks = self.sticks
        self._counter = (self._counter + 1) % 64
        gait = {
            "frequency": sticks.frequency_hz,
            "amplitude": sticks.amplitude_deg,
            "taper": sticks.taper,
            "lag": 360 / sticks.wavelength_vertebrae,
            "yaw_bend": sticks.yaw_bend_deg,
            "pitch_bend": sticks.pitch_bend_deg,
            "twist": sticks.twist_deg,
        }
        fins = {"pitch": sticks.fin_pitch_deg, "roll": sticks.fin_roll_deg}
        return [
            *([(ESTOP.ident, b"")] if self._is_stopping else []),
            seal(OPERATOR_GAIT, self._counter, gait),
            seal(OPERATOR_FINS, self._counter, fins),
            seal(OPERATOR_ACTION, self._counter, self._action_values(now_s)),
        ]

    def hear(self, ident: int, data: bytes) -> None:
        if ident != HEAD_STATUS.ident or len(data) != HEAD_STATUS.length:
            return
        status = {name: int(value) for name, value in HEAD_STATUS.decode(data).items()}
        self._acknowledged = status["action_number"]
        if STATE.names[status["state"]] == "estop":
            self._is_stopping = False
        if self._acknowledged == self._number:
            self._finish(RESULT.names[status["action_result"]], status["action_node"])

    def _action_values(self, now_s: float) -> dict[str, float]:
        while self._actions and now_s - self._actions[0][1] > _ACTION_LIFE_S:
            self._finish("no_answer", 0)
        if not self._actions or self._is_stopping or self._needs_pause:
            self._needs_pause = False
            return {"action": 0, "number": self._acknowledged}
        if self._number is None:
            self._number = self._acknowledged % 255 + 1  # never 0, which a reset head reports
        return {"action": ACTION.names.index(self._actions[0][0]), "number": self._number}

    def _finish(self, result: str, node: int) -> None:
        self.answers.append(Answer(self._actions.popleft()[0], result, node))
        self._number = None
        self._needs_pause = True  # After a silence, the head wants one before it takes an arm.


def seal(frame: Frame, counter: int, values: dict[str, float]) -> RawFrame:
    """An operator frame with its counter and CRC."""
    body = frame.encode({"crc": 0, "counter": counter, **values})[2:]
    crc = binascii.crc_hqx(frame.ident.to_bytes(2, "little") + body, 0xFFFF)
    return frame.ident, crc.to_bytes(2, "little") + body
