"""What must be true before the robot may move, or take a zero."""

from .. import frames
from ..viper import ptr32
from .broadcast import Broadcast
from .conditions import STOPPING, Conditions
from .operator import Operator
from .roster import Member, Roster


class Checklist:
    def __init__(
        self,
        operator: Operator,
        broadcast: Broadcast,
        roster: Roster,
        conditions: Conditions,
        identity: ptr32,
    ) -> None:
        self.node = 0  # that the last objection concerns
        self._operator = operator
        self._broadcast = broadcast
        self._roster = roster
        self._conditions = conditions
        self._identity = identity

    def objection(self, action: int, vertebra: int) -> int:
        """For arm, arm_degraded, home or zero: why not, or RESULT_DONE."""
        self.node = 0
        if vertebra > self._roster.vertebrae:
            return frames.RESULT_NO_SUCH_VERTEBRA
        if not self._operator.has_paused:  # It is still repeating from before a silence.
            return frames.RESULT_STALE_ARM
        if self._operator.is_silent:
            return frames.RESULT_OPERATOR_INCOMPLETE
        if self._broadcast.is_down():
            return frames.RESULT_BUS1_DOWN
        if action == frames.ACTION_ARM_DEGRADED:
            return self._objection_to_rescue()
        if self._roster.is_bus_down:
            return frames.RESULT_BUS2_DOWN
        if self._conditions.present & STOPPING and action != frames.ACTION_ZERO:
            return frames.RESULT_FAULT_PRESENT
        if self._identity[frames.IDENTITY_STORE] == frames.STORE_LOST:
            return frames.RESULT_SETTINGS_LOST
        for i in range(self._roster.nodes):
            result = self._objection_of(self._roster.members[i], action, vertebra)
            if result != frames.RESULT_DONE:
                self.node = i + 1
                return result
        return frames.RESULT_DONE

    def _objection_of(self, member: Member, action: int, vertebra: int) -> int:
        is_involved = vertebra == 0 or 0 <= vertebra - member.first_vertebra < member.wrists
        if action != frames.ACTION_ARM and not is_involved:
            return frames.RESULT_DONE
        result = member.objection(self._identity)
        if result != frames.RESULT_DONE:
            return result
        if action == frames.ACTION_ARM and not member.is_homed():
            return frames.RESULT_NOT_HOMED
        if (
            action == frames.ACTION_ZERO
            and member.status[frames.NODE_STATUS_DRIVE] != frames.DRIVE_OFF
        ):
            return frames.RESULT_NODE_NOT_READY
        return frames.RESULT_DONE

    def _objection_to_rescue(self) -> int:
        """Each node leaves out its own bad wrists. Only one that would misread the gait objects."""
        can_swim = self._roster.is_bus_down  # for all that the head knows
        for i in range(self._roster.nodes):
            member = self._roster.members[i]
            result = member.objection(self._identity)
            if result == frames.RESULT_FIRMWARE_DIFFERS or result == frames.RESULT_SETTINGS_DIFFER:
                self.node = i + 1
                return result
            can_swim = can_swim or (member.is_present and member.is_usable())
        return frames.RESULT_DONE if can_swim else frames.RESULT_NOT_HOMED
