"""The schedule of the head's frames. Each goes up the link, and out on bus 2 for an adapter."""

from ..can import codes
from ..can.messages import HeadRobot
from ..can.queue import FrameQueue
from ..mailbox import Mailbox
from ..timebase import SAMPLE_MASK
from .link import Link
from .navigation import Navigation
from .orders import OrderSender
from .status import HeadStatusReporter
from .telemetry import Telemetry


class HeadReports:
    def __init__(
        self,
        bus2: FrameQueue,
        link: Link,
        status: HeadStatusReporter,
        telemetry: Telemetry,
        navigation: Navigation,
        orders: OrderSender,
        mailbox: Mailbox,
        probe_replies: FrameQueue,
        settings: "dict[str, int]",
    ) -> None:
        self._bus2 = bus2
        self._link = link
        self._status = status
        self._telemetry = telemetry
        self._navigation = navigation
        self._orders = orders
        self._mailbox = mailbox
        self._probe_replies = probe_replies
        self._outbox = FrameQueue(1)
        self._robot = robot = HeadRobot()
        robot.fixed, robot.adjustable = settings["fixed_digest"], settings["adjustable_digest"]

    def step(self, uptime_ms: int) -> None:
        """At most one frame a tick, since the controller has only three mailboxes."""
        self._sample(uptime_ms, self._outbox)
        if not self._outbox.is_empty():
            ident = self._outbox.front().ident
            is_urgent = ident in (codes.HEAD_STATUS, codes.HEAD_WARNINGS, codes.HEAD_MORE_WARNINGS)
            self._send(self._outbox, is_urgent)
        elif not self._mailbox.replies.is_empty():
            self._send(self._mailbox.replies, is_urgent=True)
        elif not self._probe_replies.is_empty():
            self._send(self._probe_replies, is_urgent=True)

    def _sample(self, uptime_ms: int, outbox: FrameQueue) -> None:
        """Each frame has a millisecond of its own within its cycle."""
        status, telemetry, sample_ms = self._status, self._telemetry, uptime_ms & SAMPLE_MASK
        if uptime_ms % codes.HEAD_STATUS_CYCLE_MS == codes.HEAD_STATUS_OFFSET_MS:
            status.sample_state(uptime_ms).send(outbox)
        elif uptime_ms % codes.HEAD_ATTITUDE_CYCLE_MS == codes.HEAD_ATTITUDE_OFFSET_MS:
            telemetry.sample_attitude(sample_ms).send(outbox)
        elif uptime_ms % codes.HEAD_WATER_CYCLE_MS == codes.HEAD_WATER_OFFSET_MS:
            telemetry.sample_water(sample_ms).send(outbox)
        elif uptime_ms % codes.HEAD_FINS_CYCLE_MS == codes.HEAD_FINS_OFFSET_MS:
            telemetry.sample_fins(sample_ms).send(outbox)
        elif uptime_ms % codes.HEAD_WARNINGS_CYCLE_MS == codes.HEAD_WARNINGS_OFFSET_MS:
            status.sample_warnings(sample_ms).send(outbox)
        elif uptime_ms % codes.HEAD_BUSES_CYCLE_MS == codes.HEAD_BUSES_OFFSET_MS:
            status.sample_buses(sample_ms).send(outbox)
        elif uptime_ms % codes.HEAD_BATTERY_CYCLE_MS == codes.HEAD_BATTERY_OFFSET_MS:
            telemetry.sample_battery(sample_ms).send(outbox)
        elif uptime_ms % codes.ORDERS_CYCLE_MS == codes.ORDERS_OFFSET_MS:
            self._orders.send(outbox)
        elif uptime_ms % codes.HEAD_CURRENT_CUT_CYCLE_MS == codes.HEAD_CURRENT_CUT_OFFSET_MS:
            self._orders.send_cut(outbox)
        elif uptime_ms % codes.HEAD_ROBOT_CYCLE_MS == codes.HEAD_ROBOT_OFFSET_MS:
            self._robot.send(outbox)
        elif uptime_ms % codes.HEAD_MORE_WARNINGS_CYCLE_MS == codes.HEAD_MORE_WARNINGS_OFFSET_MS:
            status.sample_more_warnings(sample_ms).send(outbox)
        elif uptime_ms % codes.HEAD_POSITION_CYCLE_MS == codes.HEAD_POSITION_OFFSET_MS:
            self._navigation.sample_position(sample_ms).send(outbox)
        elif uptime_ms % codes.HEAD_ROUTE_CYCLE_MS == codes.HEAD_ROUTE_OFFSET_MS:
            self._navigation.sample_route(sample_ms).send(outbox)
        elif uptime_ms % codes.HEAD_HOLDS_CYCLE_MS == codes.HEAD_HOLDS_OFFSET_MS:
            status.sample_holds(sample_ms).send(outbox)
        elif uptime_ms % codes.IDENTITY_CYCLE_MS == codes.IDENTITY_OFFSET_MS:
            self._mailbox.identity.supply_mv = telemetry.supply_mv()
            self._mailbox.identity.send(outbox, 0)
        else:
            telemetry.sensors.send_due(outbox, uptime_ms, sample_ms)

    def _send(self, queue: FrameQueue, is_urgent: bool) -> None:
        self._bus2.push_copy(queue.front())
        self._link.pass_up(queue.front(), is_urgent)
        queue.pop()
