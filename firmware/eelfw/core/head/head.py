"""The head's tick: sense, receive, supervise, steer, broadcast and report."""

from ..can import codes
from ..can.frame import FAMILY, in_steps
from ..can.queue import FrameQueue
from ..drive.motor import Motor
from ..drive.probe import Probe
from ..mailbox import Mailbox
from ..ports import Io, Sensors, SerialPort
from ..settings import HeadSettings, MotorSettings
from ..timebase import TICKS_WRAP_US, WRAP_MS
from .actions import Actions
from .autopilot import Autopilot
from .broadcast import Broadcast, is_broadcast_due
from .checklist import Checklist
from .conditions import Conditions
from .demand import Demand
from .fins import Fins
from .joints import JointRelay
from .link import Link
from .navigation import Navigation
from .operator import Operator
from .orders import OrderSender
from .reports import HeadReports
from .roster import Roster
from .router import Router
from .safety import HeadSafety
from .status import HeadStatusReporter
from .supervisor import Supervisor
from .telemetry import Telemetry
from .way_up import WayUp

# It fits its signal, and wraps together with the broadcast.
_UPTIME_WRAP_MS = (1 << 29) // WRAP_MS * WRAP_MS
_STALL_US = 2500
_EASED_MS = 4000  # After a swim, the motors are off by then, but for those of a long robot.


class Head:
    """`wiring` lists the port fin, then the starboard fin."""

    def __init__(
        self,
        io: Io,
        serial: SerialPort,
        sensors: Sensors,
        values: "dict[str, int]",
        wiring: "list[dict[str, int]]",
    ) -> None:
        self.io = io
        self.serial = serial
        self.sensors = sensors
        self.settings = settings = HeadSettings(values)
        self.motor_settings = [MotorSettings(motor) for motor in wiring]
        self.mailbox = mailbox = Mailbox(io, values)
        self.uptime_ms = 0  # the robot's time: a count of ticks
        self.link = link = Link(serial, settings.link_baud)
        self.safety = safety = HeadSafety(settings.surfacing_faults)
        self.motors = [Motor(io.motors, settings, one) for one in self.motor_settings]
        self.fins = fins = Fins(settings, self.motors, safety)
        self._probe = probe = Probe(io, 0, [f.guard for f in fins.both], fins.health, FrameQueue(3))

        operator, conditions = Operator(), Conditions(io, sensors, settings)
        self._conditions = conditions
        self._operator = operator
        self._roster = roster = Roster(settings, mailbox.identity)
        self._broadcast = broadcast = Broadcast(io.bus1, link)
        self._orders = orders = OrderSender(safety, roster, broadcast, fins, conditions.battery)
        navigation = Navigation(sensors, conditions.compass, broadcast.gait, settings)
        way_up = WayUp(sensors, navigation.speed, conditions)
        demand = Demand(operator, navigation.guidance, way_up, conditions, settings)
        autopilot = Autopilot(demand, sensors, navigation.speed, conditions, roster, settings)
        self._navigation, self._demand, self._autopilot = navigation, demand, autopilot
        self._joints = joints = JointRelay(io.bus1.tx, safety, operator, settings)
        checklist = Checklist(operator, broadcast, roster, conditions, fins, mailbox.identity)
        self._actions = actions = Actions(safety, operator, checklist, orders)
        supervisor = Supervisor(io, safety, operator, broadcast, roster, conditions, settings)
        self._supervisor = supervisor
        self._router = Router(
            *(io, link, safety, operator, actions, roster, supervisor),
            *(broadcast, mailbox, probe, fins, navigation, joints),
        )

        status = HeadStatusReporter(
            *(io, link, safety, operator, actions, roster, broadcast),
            *(conditions, navigation, joints, demand, autopilot, fins),
        )
        telemetry = Telemetry(sensors, conditions, fins, probe)
        self._reports = HeadReports(
            io.bus2.tx, link, status, telemetry, navigation, orders, mailbox, probe.replies, values
        )
        self.status, self.warnings, self.gait = status.state, status.warnings, broadcast.gait
        self.more_warnings, self.route = status.more_warnings, navigation.route_report
        self._last_us = -1
        self._still_ms = _EASED_MS  # since the robot last moved

    def start(self, fault: int) -> None:
        """Call once before the first tick, with the fault that the last reset amounts to."""
        self.io.bus1.accept(codes.ESTOP)
        self.io.bus1.accept(codes.NODE_DISTRESS, FAMILY)
        self.io.bus2.accept(codes.ESTOP)
        self.io.bus2.accept(0, mask=0)  # everything else
        self.io.motors.enabled = True  # With no duty, that brakes.
        if fault != codes.FAULT_NONE:
            self.safety.trip(fault, 0, 0)
            self._still_ms = 0  # The nodes may be easing.
            self._navigation.position.is_known = False

    def zero(self) -> None:
        """Declare the fins level, as on a jig."""
        self.fins.zero()

    def tick(self, now_us: int) -> None:
        safety = self.safety
        self._count_time(now_us)
        for motor in self.motors:
            motor.sense()
        self._router.receive(self.uptime_ms)
        self._supervisor.step()
        self._actions.step()
        if is_broadcast_due(self.uptime_ms):  # The sensors give no more than 100 readings a second.
            self._steer()

        self._probe.step(safety.mode, self.fins.drive)
        self._move_fins()

        self._broadcast.step(self.uptime_ms, safety.mode, self._autopilot.gait)
        self._router.send()
        self._joints.step()
        if self.uptime_ms % 2:  # Only in every other tick, to leave room for the reports.
            self._probe.send_sample()
        self._reports.step(self.uptime_ms)
        self._still_ms = 0 if safety.is_moving() else min(self._still_ms + 1, _EASED_MS)
        self.mailbox.note_fault(safety.fault, safety.fault_node, safety.fault_motor)
        self.mailbox.call_service(self._is_quiet())

    def begin_service(self) -> bool:
        """Block arming until `end_service`. True if it is safe to write to flash."""
        self._actions.is_storing = self._probe.interlock.is_storing = True
        return self._is_quiet()

    def end_service(self) -> None:
        self._actions.is_storing = self._probe.interlock.is_storing = self.io.wants_updater

    def _is_quiet(self) -> bool:
        """True if no motor is on anywhere, so that a write to flash can delay no stop."""
        is_driving = self._probe.interlock.job != 0 or self._roster.is_driving()
        return self._still_ms == _EASED_MS and not is_driving

    def _steer(self) -> None:
        safety, operator = self.safety, self._operator
        has_joints = self._joints.is_on()
        # Joint commands may swim either way, so the depth limit reckons with the way that is down.
        is_astern = (
            self.sensors.pitch_udeg > 0 if has_joints else self.gait.frequency_udeg_per_ms < 0
        )
        has_course = operator.steering.holds_heading + operator.guidance.route > 0
        self._conditions.step(self.motors[0].supply_mv, safety.is_moving(), is_astern, has_course)
        self._supervisor.check_conditions()
        self._navigation.step(safety.mode)
        has_joints &= safety.state == codes.STATE_ARMED
        self._demand.step(safety.state, has_joints)
        self._autopilot.step(safety.mode == codes.MODE_RUN)
        self._joints.due.share_q20 = self._demand.finish(has_joints)

    def _count_time(self, now_us: int) -> None:
        """Advance the uptime, also over the ticks that a write to flash has skipped."""
        elapsed_us = (now_us - self._last_us) % TICKS_WRAP_US
        has_stalled = elapsed_us > _STALL_US and self._last_us >= 0
        self._last_us = now_us
        elapsed_ms = in_steps(elapsed_us, 1000) if has_stalled else 1
        self.uptime_ms = (self.uptime_ms + elapsed_ms) % _UPTIME_WRAP_MS

    def _move_fins(self) -> None:
        mode, autopilot = self.safety.mode, self._autopilot
        if mode != codes.MODE_HOME:
            self.fins.step(mode, autopilot.fin_pitch_udeg.value, autopilot.fin_roll_udeg.value)
        else:
            self.fins.step(mode if self._orders.moves_fins() else codes.MODE_REST, 0, 0)
