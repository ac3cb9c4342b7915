"""What must be true before the robot may move, or take a zero."""

from ..can import codes
from ..can.messages import Identity
from .broadcast import Broadcast
from .conditions import Conditions
from .operator import Operator
from .roster import Member, Roster


class Checklist:
    def __init__(
        self,
        operator: Operator,
        broadcast: Broadcast,
        roster: Roster,
        conditions: Conditions,
        identity: Identity,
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
            return codes.RESULT_NO_SUCH_VERTEBRA
        if not self._operator.has_paused:  # It is still repeating from before a silence.
            return codes.RESULT_STALE_ARM
        if self._operator.is_silent:
            return codes.RESULT_OPERATOR_INCOMPLETE
        if self._broadcast.is_down():
            return codes.RESULT_BUS1_DOWN
        if action == codes.ACTION_ARM_DEGRADED:
            return self._objection_to_rescue()
        if self._roster.is_bus_down():
            return codes.RESULT_BUS2_DOWN
        if self._conditions.stopping_bits() and action != codes.ACTION_ZERO:
            return codes.RESULT_FAULT_PRESENT
        if self._identity.store == codes.STORE_LOST:
            return codes.RESULT_SETTINGS_LOST
        for member in self._roster.members:
            result = self._objection_of(member, action, vertebra)
            if result != codes.RESULT_DONE:
                self.node = member.node
                return result
        return codes.RESULT_DONE

    def _objection_of(self, member: Member, action: int, vertebra: int) -> int:
        is_involved = vertebra == 0 or 0 <= vertebra - member.first_vertebra < member.wrists
        if action != codes.ACTION_ARM and not is_involved:
            return codes.RESULT_DONE
        result = member.objection(self._identity)
        if result != codes.RESULT_DONE:
            return result
        if action == codes.ACTION_ARM and not member.is_homed():
            return codes.RESULT_NOT_HOMED
        if action == codes.ACTION_ZERO and member.status.drive != codes.DRIVE_OFF:
            return codes.RESULT_NODE_NOT_READY
        return codes.RESULT_DONE

    def _objection_to_rescue(self) -> int:
        """Each node leaves out its own bad wrists. Only one that would misread the gait objects.

        One with no wrist to drive cannot. So it is with a node that has missed an update.
        """
        can_swim = self._roster.is_bus_down()  # for all that the head knows
        for member in self._roster.members:
            result = member.objection(self._identity)
            if member.is_present and member.is_usable():
                if result in (codes.RESULT_FIRMWARE_DIFFERS, codes.RESULT_SETTINGS_DIFFER):
                    self.node = member.node
                    return result
                can_swim = True
        return codes.RESULT_DONE if can_swim else codes.RESULT_NOT_HOMED
