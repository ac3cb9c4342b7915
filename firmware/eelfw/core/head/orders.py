"""The head's orders on bus 2, and the turns of homing."""

from ..can import codes
from ..can.messages import Orders as OrdersMessage
from ..can.queue import FrameQueue
from .broadcast import Broadcast
from .fins import Fins
from .roster import Roster
from .safety import Safety

_ZERO_FRAMES = 5
_SETTLE_FRAMES = 40  # 1.6 s of holding straight, for the body to come to rest


class Orders:
    def __init__(self, safety: Safety, roster: Roster, broadcast: Broadcast, fins: Fins) -> None:
        self._safety = safety
        self._roster = roster
        self._broadcast = broadcast
        self._fins = fins
        self._message = OrdersMessage()
        self._order = codes.ORDER_NONE
        self._vertebra = 0
        self._clears = 0
        self._frames_left = 0

    def begin(self, action: int, vertebra: int) -> None:
        """Follow up an action that was taken."""
        self._order, self._vertebra = codes.ORDER_NONE, vertebra
        if action == codes.ACTION_CLEAR:
            self._clears = (self._clears + 1) % 16
        elif action == codes.ACTION_ZERO:
            self._order, self._frames_left = codes.ORDER_ZERO, _ZERO_FRAMES
            if not vertebra:
                self._fins.zero()
        elif action == codes.ACTION_HOME:
            self._order = codes.ORDER_HOME_ONE if vertebra else codes.ORDER_HOME_ODD
            self._frames_left = _SETTLE_FRAMES
            if not vertebra:
                self._fins.health.begin_homing(self._fins.health.all)
        elif action == codes.ACTION_ARM:
            self._fins.health.retry()
        self._roll_call(action)

    def send(self, queue: FrameQueue) -> None:
        """Call every cycle of the frame."""
        self._advance()
        message = self._message
        message.order, message.vertebra, message.clears = self._order, self._vertebra, self._clears
        message.send(queue)

    def moves_fins(self) -> bool:
        return self._order != codes.ORDER_HOME_ONE

    def _roll_call(self, action: int) -> None:
        for member in self._roster.members:
            member.is_excused = (
                action == codes.ACTION_ARM_DEGRADED or self._order == codes.ORDER_HOME_ONE
            )
            if action == codes.ACTION_ARM and not member.is_sound():
                self._order = codes.ORDER_RETRY
                self._broadcast.delay_start()  # A node takes that order only at rest.
        if self._order == codes.ORDER_HOME_ONE:
            self._roster.member_of(self._vertebra).is_excused = False

    def _advance(self) -> None:
        order = self._order
        if order == codes.ORDER_ZERO:
            self._frames_left -= 1
            is_over = self._frames_left < 0 or self._safety.state != codes.STATE_IDLE
        elif order == codes.ORDER_RETRY:
            is_over = self._broadcast.moving_ms > 0 or not self._safety.is_moving()
        else:
            self._take_turns()
            is_over = self._safety.state != codes.STATE_HOMING
        if is_over:
            self._order = codes.ORDER_NONE

    def _take_turns(self) -> None:
        """Odd wrists, then even, so that each has still neighbours to push against."""
        if self._safety.state != codes.STATE_HOMING or not self._is_turn_swept():
            return
        if self._order == codes.ORDER_HOME_ODD:
            self._order = codes.ORDER_HOME_EVEN
        elif not self._fins.is_homing:
            self._frames_left -= 1
            if not self._frames_left:
                self._safety.finish_homing()

    def _is_turn_swept(self) -> bool:
        first = last = self._vertebra
        if self._order != codes.ORDER_HOME_ONE:
            first = 1 if self._order == codes.ORDER_HOME_ODD else 2
            last = self._roster.vertebrae
        for vertebra in range(first, last + 1, 2):
            member = self._roster.member_of(vertebra)
            if not member.status.swept >> (vertebra - member.first_vertebra) & 1:
                return False
        return self._broadcast.is_started()  # Until then a status may be from the last homing.
