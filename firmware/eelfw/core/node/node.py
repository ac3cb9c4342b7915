"""A node's tick: sense, receive, move and report."""

from ..can import codes
from ..can.frame import Frame
from ..can.messages import Gait
from ..drive.motor import Motor
from ..drive.probe import Probe
from ..mailbox import Mailbox
from ..ports import EXACT, Io
from ..settings import MotorSettings, NodeSettings
from .clock import Clock
from .distress import Distress
from .housekeeping import Housekeeping
from .motion import Motion
from .orders import OrderReceiver
from .reports import NodeReports
from .safety import MODE_UNKNOWN, NodeSafety
from .status import NodeStatusReporter
from .wrist import Wrist

_ORDERS_AND_CUT = EXACT ^ codes.ORDERS ^ codes.HEAD_CURRENT_CUT  # a mask that passes both


class Node:
    """Drives one or two wrists. `wiring` lists q1, q2 and q3 of each, from the head aft."""

    def __init__(self, io: Io, values: "dict[str, int]", wiring: "list[dict[str, int]]") -> None:
        self.io = io
        self.settings = settings = NodeSettings(values)
        self.motor_settings = [MotorSettings(motor) for motor in wiring]
        self.mailbox = Mailbox(io, values)
        self.clock = Clock()
        self.motors = motors = [Motor(io.motors, settings, one) for one in self.motor_settings]
        wrists = [Wrist(settings, w, motors[3 * w : 3 * w + 3]) for w in range(len(motors) // 3)]
        guards = [guard for wrist in wrists for guard in wrist.guards]
        self.servos = [guard.servo for guard in guards]
        self.safety = safety = NodeSafety(len(wrists))
        self._broadcast = Gait()  # the last that was in time
        self._received = Gait()
        self._orders = OrderReceiver(wrists, safety)
        self._motion = motion = Motion(settings, wrists, safety, self._broadcast, self._orders.last)
        self.gait_extras = motion.poses.gait.extras
        self._commands = motion.poses.commands
        self._housekeeping = housekeeping = Housekeeping(io, safety, settings.surfacing_faults)
        self._probe = probe = Probe(io, settings.node, guards, safety.health, io.bus2.tx)
        self._status = NodeStatusReporter(
            io, self.clock, safety, motion, housekeeping, guards, probe
        )
        self.status = self._status.message  # as last reported
        self._reports = NodeReports(values, io.bus2.tx, motion, self._status, self.mailbox)
        self._distress = Distress(settings.node, io.bus1, self._status)

    def start(self, fault: int) -> None:
        """Call once before the first tick, with the fault that the last reset amounts to."""
        io, node = self.io, self.settings.node
        io.bus1.accept(codes.ESTOP)
        io.bus1.accept(codes.GAIT)
        io.bus1.accept(self._commands.ident)
        io.bus1.accept(codes.JOINTS_DUE)
        io.bus2.accept(codes.ESTOP)
        io.bus2.accept(codes.ORDERS, _ORDERS_AND_CUT)
        io.bus2.accept(codes.OPERATOR_GAIT_EXTRAS)
        io.bus2.accept(codes.SETTING_REQUEST + node)
        io.bus2.accept(codes.PROBE_REQUEST + node)
        io.motors.enabled = True  # With no duty, that brakes.
        self.safety.trip(fault, 0)

    def zero(self) -> None:
        """Declare the wrists straight, as on a jig."""
        self._orders.zero(0)

    def tick(self, now_us: int) -> None:
        safety = self.safety
        self.clock.advance(now_us)
        safety.step()
        for motor in self.motors:
            motor.sense()
        self._receive_bus1()
        self._receive_bus2()
        self._orders.step()
        self._housekeeping.step()

        self._probe.step(self._mode(), safety.drive)
        self._motion.step(self.clock.shared_us, self._orders.cut.steps())

        self._status.step()
        self._reports.step(self.clock.shared_us)
        self._distress.step(
            self.clock.shared_us, self.clock.is_locked and self._orders.is_bus_down()
        )
        if self.clock.shared_us // 1000 % 2 and safety.drive == codes.DRIVE_OFF:
            self._probe.send_sample()  # Only in every other tick, to leave room on the link.
        self.mailbox.note_fault(safety.fault, self.settings.node, safety.fault_motor)
        self.mailbox.call_service(safety.is_quiet())

    def begin_service(self) -> bool:
        """Block starting until `end_service`. True if it is safe to write to flash."""
        self.safety.is_storing = self._probe.interlock.is_storing = True
        return self.safety.is_quiet() and not self._probe.interlock.job

    def end_service(self) -> None:
        self.safety.is_storing = self._probe.interlock.is_storing = self.io.wants_updater

    def _receive_bus1(self) -> None:
        rx = self.io.bus1.rx
        for _ in range(rx.count()):
            frame = rx.front()
            if frame.ident == codes.ESTOP:
                self.safety.stop()
            elif frame.ident == codes.GAIT and self._received.unpack(frame):
                self._follow_broadcast(frame)
            else:
                self._commands.receive(frame)
            rx.pop()
        if self.clock.has_just_lost_lock():
            self.safety.lose_bus1(codes.FAULT_BUS1_LOST)

    def _follow_broadcast(self, frame: Frame) -> None:
        if self._received.mode == codes.MODE_STOP:  # A stop counts whatever time it carries.
            self.safety.stop()
        if self.clock.synchronise(self._received.time_ms, frame.stamp_us):
            self._broadcast.unpack(frame)
            self.safety.follow_mode(self._broadcast.mode)
            self._motion.follow_broadcast()

    def _receive_bus2(self) -> None:
        rx, node = self.io.bus2.rx, self.settings.node
        for _ in range(rx.count()):
            frame = rx.front()
            if frame.ident == codes.ESTOP:
                self.safety.stop()
            elif frame.ident == codes.ORDERS:
                self._orders.obey(frame)
            elif frame.ident == codes.HEAD_CURRENT_CUT:
                self._orders.take_cut(frame)
            elif frame.ident == codes.OPERATOR_GAIT_EXTRAS:
                self.gait_extras.unpack(frame)
            elif frame.ident == codes.SETTING_REQUEST + node:
                self.mailbox.put_request(frame)
            elif frame.ident == codes.PROBE_REQUEST + node:
                self._probe.clock_error_us = self.clock.error_us
                self._probe.answer(frame, self._mode(), self.safety.drive)
            rx.pop()

    def _mode(self) -> int:
        return self.safety.mode if self.clock.is_locked else MODE_UNKNOWN
