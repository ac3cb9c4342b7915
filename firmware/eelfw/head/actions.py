"""Carry out each of the operator's actions once, or say why not."""

from .. import frames
from .broadcast import Broadcast
from .fins import Fins
from .operator import Operator
from .roster import Roster
from .safety import Safety


class Actions:
    def __init__(
        self, safety: Safety, operator: Operator, broadcast: Broadcast, roster: Roster, fins: Fins
    ) -> None:
        self.number = 0  # the last action, its result, and the node that a refusal concerns
        self.result = frames.RESULT_DONE
        self.node = 0
        self._safety = safety
        self._operator = operator
        self._broadcast = broadcast
        self._roster = roster
        self._fins = fins

    def hear(self, is_stopping: bool) -> None:
        """Call after each sound action frame. One that crosses an emergency stop is refused."""
        values = self._operator.action.values
        action = values[frames.OPERATOR_ACTION_ACTION]
        number = values[frames.OPERATOR_ACTION_NUMBER]
        if action == frames.ACTION_NONE:
            self._operator.has_paused = True
        elif number != self.number:
            self.number = number
            self.node = 0
            self.result = frames.RESULT_WRONG_STATE if is_stopping else self._judge(action)
            if self.result == frames.RESULT_DONE:
                self._safety.act(action)

    def _judge(self, action: int) -> int:
        if action > frames.ACTION_CLEAR:
            return frames.RESULT_UNKNOWN_ACTION
        if not self._safety.allows(action):
            return frames.RESULT_WRONG_STATE
        return self._judge_arming() if action == frames.ACTION_ARM else frames.RESULT_DONE

    def _judge_arming(self) -> int:
        if not self._operator.has_paused:  # An arm still repeating from before a silence.
            return frames.RESULT_STALE_ARM
        if self._operator.is_silent:
            return frames.RESULT_OPERATOR_INCOMPLETE
        if self._broadcast.is_down():
            return frames.RESULT_BUS1_DOWN
        self.node = self._roster.first_objector()
        if self.node:
            return self._roster.objection(self.node)
        if self._fins.drive == frames.DRIVE_UNHOMED:
            return frames.RESULT_NOT_HOMED
        return frames.RESULT_DONE
