"""The updater's frames on bus 2 and, in the head, across the link."""

from ..can import codes
from ..can.frame import FAMILY, Frame
from ..can.health import BusOffRecovery
from ..can.queue import FrameQueue
from ..head.link import Link
from ..ports import CanPort

_ANY_REPLY = FAMILY & ~(codes.SETTING_REPLY ^ codes.UPDATE_REPLY)
_OUTBOX_FRAMES = 191  # more than a host may have under way
_STALE_MS = 10  # A frame that has waited this long has nobody to acknowledge it.


class UpdateRouter:
    def __init__(self, port: CanPort, link: Link, is_head: bool) -> None:
        self.outbox = FrameQueue(_OUTBOX_FRAMES)
        self._port = port
        self._link = link
        self._is_head = is_head
        self._recovery = BusOffRecovery(port)
        self._waited_ms = 0
        self._sent_idents = [0] * len(port.tx.frames)  # in this tick
        port.accept(codes.UPDATE_REQUEST, FAMILY)  # First, so that words never crowd one out.
        port.accept(codes.UPDATE_HEAD_WORD if is_head else codes.UPDATE_NODE_WORD)
        if is_head:
            port.accept(codes.UPDATE_GAPS, FAMILY)
            port.accept(codes.SETTING_REPLY, _ANY_REPLY)

    def pass_up(self, frame: Frame) -> None:
        """In the head, copy a board's answer to the link."""
        family = frame.ident & FAMILY
        if self._is_head and family in (codes.SETTING_REPLY, codes.UPDATE_REPLY, codes.UPDATE_GAPS):
            self._link.pass_up(frame, False)

    def pass_down(self, frame: Frame) -> None:
        """Queue a frame from the link for bus 2, if it is meant for the nodes."""
        is_request = frame.ident & FAMILY in (codes.SETTING_REQUEST, codes.UPDATE_REQUEST)
        if is_request or frame.ident == codes.UPDATE_NODE_WORD:
            self.outbox.push_copy(frame)

    def send(self) -> None:
        """In order, so that the head's reply shows that all before its request is passed on."""
        port, outbox = self._port, self.outbox
        self._recovery.step()
        self._waited_ms = self._waited_ms + 1 if port.pending else 0
        if self._waited_ms % _STALE_MS:
            return
        port.cancel = self._waited_ms > 0
        for count in range(outbox.count()):
            frame = outbox.front()
            # A controller drops a frame while it holds another with the same identifier.
            is_repeat = any(self._sent_idents[i] == frame.ident for i in range(count))
            if is_repeat or not port.tx.push_copy(frame):
                return
            self._sent_idents[count] = frame.ident
            self.pass_up(frame)
            outbox.pop()
