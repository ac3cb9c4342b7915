"""The data that the tick and the main loop exchange: setting requests, replies and faults."""

from .can.codes import FAULT_NONE
from .can.frame import Frame
from .can.messages import Identity, SettingReply, SettingRequest
from .can.queue import FrameQueue
from .imu_calibration import UNSAVED, ImuCalibration
from .ports import ADC_SPAN, Io
from .settings import robot_digest

_STEADY_MS = 1000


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
        self.has_fault_news = False
        self.has_unsaved_fault = False  # The main loop sets it until the record is in flash.
        self.imu = ImuCalibration()  # the head's
        self._io = io
        self._node = settings["node"]
        self._requests = FrameQueue(3)
        self._last_fault = FAULT_NONE
        self._warning_adc = settings["supply_warn_mv"] * ADC_SPAN // settings["supply_range_mv"]
        self._healthy_ms = 0  # for how long the supply has been at or over that

    def put_request(self, frame: Frame) -> None:
        """Called by the tick."""
        self._requests.push_copy(frame)

    def note_fault(self, fault: int, node: int, motor: int) -> None:
        """Called by the tick. An earlier fault that still waits to be stored is kept."""
        if fault == self._last_fault:
            return
        self._last_fault = fault
        self.is_cleared = fault == FAULT_NONE
        if self.fault == FAULT_NONE:
            self.fault_node, self.fault_motor = node, motor
            self.fault = fault
        self.has_fault_news = True

    def call_service(self, is_quiet: bool) -> None:
        """Called by every tick: wake the main loop if it has work and the motors are off."""
        is_healthy = self._io.motors.supply_adc >= self._warning_adc
        self._healthy_ms = min(self._healthy_ms + 1, _STEADY_MS) if is_healthy else 0
        self.imu.may_pause = is_quiet
        should_save = is_quiet and (self.may_save_fault() or self.may_save_imu())
        if self.has_fault_news or should_save or not self._requests.is_empty():
            self._io.wants_service = True

    def may_save_fault(self) -> bool:
        """True if the supply is healthy enough to risk a write that nobody asked for."""
        return self.has_unsaved_fault and self._healthy_ms == _STEADY_MS

    def may_save_imu(self) -> bool:
        return self.imu.state == UNSAVED and self._healthy_ms == _STEADY_MS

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
