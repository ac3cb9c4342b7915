"""What the tick and the main loop's `Service` hand to each other."""

from .can.codes import FAULT_NONE
from .can.frame import Frame
from .can.messages import Identity, SettingReply, SettingRequest
from .can.queue import FrameQueue
from .ports import Io
from .settings import robot_digest


class Mailbox:
    def __init__(self, io: Io, settings: "dict[str, int]") -> None:
        self.request = SettingRequest()
        self.reply = SettingReply()
        self.replies = FrameQueue(3)  # The tick sends them in the board's own turn.
        self.identity = Identity()
        self.identity.robot = robot_digest(settings)
        # A first cause that waits to be stored, and whether it has been cleared since.
        self.fault = FAULT_NONE
        self.fault_node = 0
        self.fault_motor = 0
        self.is_cleared = False
        self._io = io
        self._node = settings["node"]
        self._requests = FrameQueue(3)
        self._last_fault = FAULT_NONE

    def put_request(self, frame: Frame) -> None:
        """Called by the tick."""
        self._requests.push_copy(frame)

    def note_fault(self, fault: int, node: int, motor: int) -> None:
        """Called by the tick. A fault that still waits to be stored came first, and stays."""
        if fault == self._last_fault:
            return
        self._last_fault = fault
        self.is_cleared = fault == FAULT_NONE
        if self.fault == FAULT_NONE:
            self.fault_node, self.fault_motor = node, motor
            self.fault = fault  # Last, so that the main loop never sees half a record.

    def call_service(self, is_quiet: bool) -> None:
        """Called by the tick. A write to flash stops the tick, so it waits for a quiet robot."""
        has_news = self.is_cleared or self.fault != FAULT_NONE
        if not self._requests.is_empty() or (is_quiet and has_news):
            self._io.wants_service = True

    def take_request(self) -> bool:
        """Called by the main loop. True if `request` now holds a new one."""
        if self._requests.is_empty():
            return False
        is_sound = self.request.unpack(self._requests.front())
        self._requests.pop()
        return is_sound

    def send_reply(self) -> None:
        """Called by the main loop."""
        self.reply.send(self.replies, self._node)
