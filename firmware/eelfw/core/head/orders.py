"""Send the Orders frame on bus 2, and lead the nodes through the legs of homing."""

from ..can import codes
from ..can.messages import HeadCurrentCut, Orders
from ..can.queue import FrameQueue
from .battery import Battery
from .broadcast import Broadcast
from .fins import Fins
from .roster import Roster
from .safety import HeadSafety

_ZERO_FRAMES = 5
_SETTLE_FRAMES = 40  # 1.6 s of holding straight, for the body to come to rest


class OrderSender:
    def __init__(
        self, safety: HeadSafety, roster: Roster, broadcast: Broadcast, fins: Fins, battery: Battery
    ) -> None:
        self._safety = safety
        self._roster = roster
        self._broadcast = broadcast
        self._fins = fins
        self._battery = battery
        self._message = Orders()
        self._cut = HeadCurrentCut()
        self._order = codes.ORDER_NONE
        self._vertebra = 0
        self._clears = 0
        self._frames_left = 0

    def begin(self, action: int, vertebra: int) -> None:
        """Start the orders that follow from an accepted action."""
        self._order, self._vertebra = codes.ORDER_NONE, vertebra
        if action == codes.ACTION_CLEAR:
            self._clears = (self._clears + 1) % 16
        elif action == codes.ACTION_ZERO:
            self._order, self._frames_left = codes.ORDER_ZERO, _ZERO_FRAMES
            if not vertebra:
                self._fins.zero()
        elif action == codes.ACTION_HOME:
            self._order = codes.ORDER_HOME_ONE if vertebra else codes.ORDER_HOME_ALL
            self._frames_left = _SETTLE_FRAMES
            self._roster.begin_leg(1)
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
        message.leg = self._roster.leg
        message.send(queue)

    def send_cut(self, queue: FrameQueue) -> None:
        self._cut.cut = self._battery.cut.steps()
        if self._cut.cut:
            self._cut.send(queue)

    def moves_fins(self) -> bool:
        return self._order != codes.ORDER_HOME_ONE

    def _roll_call(self, action: int) -> None:
        for member in self._roster.members:
            is_other = action == codes.ACTION_HOME and not member.bit_of(self._vertebra)
            member.is_left_out = is_other or action == codes.ACTION_ARM_DEGRADED
            if action == codes.ACTION_ARM and not member.is_sound():
                self._order = codes.ORDER_RETRY
                self._broadcast.delay_start()  # A node takes that order only at rest.

    def _advance(self) -> None:
        order = self._order
        if order == codes.ORDER_ZERO:
            self._frames_left -= 1
            is_over = self._frames_left < 0 or self._safety.state != codes.STATE_IDLE
        elif order == codes.ORDER_RETRY:
            is_over = self._broadcast.moving_ms > 0 or not self._safety.is_moving()
        else:
            # Until it has started, a report may be from the last homing.
            if self._safety.state == codes.STATE_HOMING and self._broadcast.is_started():
                self._lead_homing()
            is_over = self._safety.state != codes.STATE_HOMING
        if is_over:
            self._order = codes.ORDER_NONE

    def _lead_homing(self) -> None:
        """The next leg begins once every wrist has finished this one."""
        is_done = True
        for member in self._roster.members:
            wrists = member.bit_of(self._vertebra)
            if wrists & ~member.arrived:
                return
            is_done = is_done and not wrists & ~member.status.swept
        if not is_done:
            self._roster.begin_leg(self._roster.leg + 1)
        elif not self._fins.is_homing:
            self._frames_left -= 1
            if not self._frames_left:
                self._safety.finish_homing()
