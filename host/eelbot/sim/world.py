"""The lock-step loop. Boards tick in the order of true time, between steps of the physics."""

from typing import cast

import numpy as np

from eelbot.model.robot import Robot
from eelbot.model.robot.carried import image_start
from eelbot.model.robot.settings import board_settings, firmware_digest
from eelfw.core.head.head import Head
from eelfw.core.node.node import Node

from .compiled import CompiledSlot
from .electronics.board import Board
from .electronics.bus import Bus
from .electronics.drivers import STEP_NS
from .electronics.hull import Hull
from .electronics.noise import Noise
from .electronics.sensors import HeadSensors
from .electronics.serial_line import SerialLine
from .electronics.tap import Tap
from .entry import Entry
from .jit import entry, share
from .physics import STEP_S, Swimmer
from .recorder import Recorder
from .status_feed import StatusFeed

BOOT_MS = -800  # long enough before time 0 for the longest robot's roll call
ARRIVED, TICK, SERVE, BOOT, TRAPPED = range(5)  # why `run` returns
_NOBODY = -1
_HEAD = 0
_FAILING_CHARGE = 0.12  # A failing battery drops to this, and then to nothing.
_FAILING_S = 0.5


class World:
    """The whole robot in its water. Board 0 is the head's; board n is node n's."""

    def __init__(
        self, robot: Robot, seed: int, zeroed: bool, pose_rad: "np.ndarray | None"
    ) -> None:
        seeds = np.random.default_rng(seed)
        random_rad = seeds.uniform(-1, 1, (robot.vertebrae, 3)) * robot.wrist.stops_rad
        self.swimmer = Swimmer(robot, pose_rad if zeroed or pose_rad is not None else random_rad)
        if not zeroed:
            self.swimmer.right_itself()
        self.slots = [CompiledSlot(*board_settings(robot, n)) for n in range(robot.nodes + 1)]
        self.slots[_HEAD].carry(image_start(robot))
        for slot in self.slots:
            slot.io.firmware_digest = firmware_digest()
            slot.boot(zeroed, False)
        self.ticks = tuple(Entry(slot.firmware, "tick") for slot in self.slots)
        self.transmit = Entry(self.head.link, "transmit")
        self.boards = tuple(
            Board(slot.io, self.swimmer, robot, number, seeds, BOOT_MS * STEP_NS)
            for number, slot in enumerate(self.slots)
        )
        self.tap = Tap()
        self.bus1 = Bus(1, tuple(board.can1 for board in self.boards), self.tap, seeds)
        self.bus2 = Bus(2, tuple(board.can2 for board in self.boards), self.tap, seeds)
        self.line = SerialLine(self.head.serial, robot.boards.link_baud)
        self.hull = Hull(self.swimmer, robot)
        self.sensors = HeadSensors(self.head.sensors, self.swimmer, self.hull, robot, Noise(seeds))
        self.recorder = Recorder(self.swimmer, self.bus1, self.bus2, self.head, self.nodes)
        self.status_feed = StatusFeed(self.head, self.nodes)
        self.now_ms = BOOT_MS  # the physics' time
        self.is_battery_failing = False
        self.is_remote = False  # The caller runs every board's ticks.
        self.due = _NOBODY  # the board whose tick it is, and when
        self.due_ns = 0.0
        self.polls = False  # The head's UART is idle, so its main loop transmits after this tick.
        self.has_ticked = False
        self._is_ticking = False
        share(self)

    # These are no attributes, or the world's compiled code would depend on the firmware's classes.
    @property
    def head(self) -> Head:
        return cast(Head, self.slots[_HEAD].firmware)

    @property
    def nodes(self) -> list[Node]:
        return [cast(Node, slot.firmware) for slot in self.slots[1:]]

    def run(self, until_ms: int) -> int:
        """Advance to a time and return ARRIVED, or return sooner with what board `due` needs.

        It also returns ARRIVED as soon as the status feed has news.
        For TICK its inputs are filled, and the caller fills its outputs and `has_ticked`.
        """
        while True:
            if self._is_ticking:
                self._finish_tick()
                if self.boards[self.due].io.wants_service:
                    return SERVE
            if not self._find_due(until_ms):
                return ARRIVED
            board = self.boards[self.due]
            board.crystal.tick()
            board.check_watchdog(self.due_ns)
            if board.is_ready_to_boot(self.due_ns):
                return BOOT
            if board.is_running(self.due_ns):
                self._begin_tick()
                if self.is_remote or board.is_remote:
                    return TICK
                if not self._tick():
                    return TRAPPED
            elif board.is_down and self.due != _HEAD:
                self.recorder.forget_setpoints(board.drivers)

    def _find_due(self, until_ms: int) -> bool:
        """Step the physics until some board's tick falls within the coming step."""
        while self.now_ms < until_ms and not self.status_feed.has_news:
            due, due_ns = _NOBODY, float((self.now_ms + 1) * STEP_NS)
            for number in range(len(self.boards)):
                if self.boards[number].crystal.next_tick_ns < due_ns:
                    due, due_ns = number, self.boards[number].crystal.next_tick_ns
            self.bus1.advance(due_ns)
            self.bus2.advance(due_ns)
            if due != _NOBODY:
                self.due, self.due_ns = due, due_ns
                return True
            self._step()
        return False

    def _begin_tick(self) -> None:
        board = self.boards[self.due]
        board.begin_tick(self.due_ns, self.due_ns - self.now_ms * STEP_NS)
        if board.can1.waiting:
            self.bus1.wake()
        if board.can2.waiting:
            self.bus2.wake()
        if self.due == _HEAD:
            self.sensors.sample()
            self.line.deliver(self.due_ns)
            self.polls = self.line.is_idle(self.due_ns)
        self._is_ticking = True

    def _tick(self) -> bool:
        """False after a trap."""
        self.has_ticked = self.ticks[self.due].call(self.boards[self.due].now_us)
        if self.has_ticked and self.due == _HEAD and self.polls:
            return self.transmit.call(0)
        return self.has_ticked

    def _finish_tick(self) -> None:
        self._is_ticking = False
        board, head_board = self.boards[self.due], self.boards[_HEAD]
        board.drivers.apply(self.due_ns - self.now_ms * STEP_NS)
        if self.has_ticked:
            board.feed_watchdog(self.due_ns)
        if self.due == _HEAD:
            self.recorder.note_head_time(self.due_ns)
            if self.polls:
                self.line.transmit(self.due_ns)
        elif self.now_ms >= 0:
            self.recorder.note_setpoints(board.drivers)
            self.recorder.note_node_time(self.due, self.due_ns, head_board.crystal.ppm)

    def _step(self) -> None:
        for number in range(len(self.boards)):
            self.boards[number].drivers.drive()
        if self.is_battery_failing:
            charge = min(self.swimmer.battery.charge, _FAILING_CHARGE)
            self.swimmer.battery.charge = max(charge - _FAILING_CHARGE * STEP_S / _FAILING_S, 0.0)
        if self.now_ms >= 0:  # Until then the robot is held still.
            self.swimmer.step()
            self.hull.step()
        self.now_ms += 1
        if self.now_ms >= 0:
            self.recorder.after_step(self.now_ms)
            self.status_feed.look()


@entry
def run_compiled(world: World, until_ms: int) -> int:
    return world.run(until_ms)
