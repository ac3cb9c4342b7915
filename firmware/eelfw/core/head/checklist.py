"""The pre-arm checks: what must be true before the robot may arm, home or take a zero."""

from ..can import codes
from ..can.messages import Identity
from .broadcast import Broadcast
from .conditions import Conditions
from .fins import Fins
from .operator import Operator
from .roster import STRAIGHT_UDEG, NodeRecord, Roster


class Checklist:
    def __init__(
        self,
        operator: Operator,
        broadcast: Broadcast,
        roster: Roster,
        conditions: Conditions,
        fins: Fins,
        identity: Identity,
    ) -> None:
        self.node = 0  # that the last refusal concerns
        self._operator = operator
        self._broadcast = broadcast
        self._roster = roster
        self._conditions = conditions
        self._fins = fins
        self._identity = identity

    def refusal(self, action: int, vertebra: int) -> int:
        """The reason to refuse an arm, arm_degraded, home or zero; else RESULT_DONE."""
        self.node = 0
        if vertebra > self._roster.vertebrae:
            return codes.RESULT_NO_SUCH_VERTEBRA
        if not self._operator.has_paused:  # It is still repeating from before a silence.
            return codes.RESULT_STALE_ARM
        if self._operator.is_silent:
            return codes.RESULT_OPERATOR_INCOMPLETE
        if self._broadcast.is_down() or self._broadcast.is_bus_off():
            return codes.RESULT_BUS1_DOWN
        if action == codes.ACTION_ARM_DEGRADED:
            return self._refusal_to_rescue()
        if self._roster.is_bus_down():
            return codes.RESULT_BUS2_DOWN
        if action == codes.ACTION_ZERO and not vertebra and self._fins.is_bent(STRAIGHT_UDEG):
            return codes.RESULT_NOT_STRAIGHT
        is_faulty = self._conditions.is_stopping() or self._roster.is_wet()
        if is_faulty and action != codes.ACTION_ZERO:
            return codes.RESULT_FAULT_PRESENT
        if self._identity.store == codes.STORE_LOST:
            return codes.RESULT_SETTINGS_LOST
        for member in self._roster.members:
            result = self._refusal_of(member, action, vertebra)
            if result != codes.RESULT_DONE:
                self.node = self._roster.node_of(member.first_vertebra)
                return result
        return codes.RESULT_DONE

    def _refusal_of(self, member: NodeRecord, action: int, vertebra: int) -> int:
        wrists = member.bit_of(vertebra)
        if action != codes.ACTION_ARM and not wrists:
            return codes.RESULT_DONE
        result = member.refusal()
        if result != codes.RESULT_DONE:
            return result
        if action == codes.ACTION_ARM and not member.is_homed():
            return codes.RESULT_NOT_HOMED
        if action == codes.ACTION_ZERO and member.status.drive != codes.DRIVE_OFF:
            return codes.RESULT_NODE_NOT_READY
        if action == codes.ACTION_ZERO and wrists & member.status.homed & member.bent:
            return codes.RESULT_NOT_STRAIGHT
        return codes.RESULT_DONE

    def _refusal_to_rescue(self) -> int:
        """The checks for arm_degraded, in which each node leaves out its own bad wrists.

        A node with other firmware or settings would misread the gait, so it prevents the arm. That
        does not apply if it has no wrist to drive, as after it has missed an update.
        """
        best = codes.RESULT_NOT_HOMED
        for member in self._roster.members:
            if not (member.is_present and member.is_usable()):
                continue
            result = member.refusal()
            if result in (codes.RESULT_FIRMWARE_DIFFERS, codes.RESULT_SETTINGS_DIFFER):
                self.node = self._roster.node_of(member.first_vertebra)
                return result
            if best != codes.RESULT_DONE:  # One that is not locked to bus 1 would never start.
                best = codes.RESULT_DONE if member.status.locked else codes.RESULT_NODE_NOT_READY
        return best
