"""Obey the head's orders on bus 2. `Homing` reads the legs of homing from `last` itself."""

from ..can import codes
from ..can.frame import Frame
from ..can.messages import HeadCurrentCut, Orders
from ..current_cut import CurrentCut
from ..timebase import BUS2_DOWN_MS
from .safety import NodeSafety
from .wrist import Wrist


class OrderReceiver:
    def __init__(self, wrists: "list[Wrist]", safety: NodeSafety) -> None:
        self.last = Orders()
        self.cut = CurrentCut()
        self._cut_frame = HeadCurrentCut()
        self._wrists = wrists
        self._safety = safety
        self._clears = -1  # the head's count of them; unknown until its first orders
        self._silent_ms = 0

    def step(self) -> None:
        """Call every tick."""
        if not self.is_bus_down() or self._safety.drive == codes.DRIVE_OFF:
            self.cut.fade(1)  # Else the head could not say that it is still needed.
        self._silent_ms = min(self._silent_ms + 1, BUS2_DOWN_MS)

    def is_bus_down(self) -> bool:
        return self._silent_ms == BUS2_DOWN_MS

    def obey(self, frame: Frame) -> None:
        orders, safety = self.last, self._safety
        if not orders.unpack(frame):
            return
        self._silent_ms = 0
        if self._clears >= 0 and orders.clears != self._clears:
            safety.clear()
        self._clears = orders.clears
        if orders.order == codes.ORDER_RETRY and safety.mode == codes.MODE_REST:
            safety.health.retry()
        elif orders.order == codes.ORDER_ZERO:
            self.zero(orders.vertebra)

    def take_cut(self, frame: Frame) -> None:
        if self._cut_frame.unpack(frame):
            self.cut.set(self._cut_frame.cut)

    def zero(self, vertebra: int) -> None:
        """Declare a wrist straight, as on a jig; with 0, all of them."""
        if self._safety.drive != codes.DRIVE_OFF:
            return
        for wrist in self._wrists:
            if vertebra in (0, wrist.vertebra):
                wrist.zero()
                self._safety.health.finish_homing(wrist.bit)
