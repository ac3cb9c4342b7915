"""The lock-step loop. Boards tick in the order of true time, between steps of the physics."""

import numpy as np

from ..jit import entry, share
from ..physics import Swimmer
from ..robot import Robot
from ..robot.settings import board_settings
from .firmware import boot_head, boot_node
from .hardware.board import Board
from .hardware.bus import Bus
from .hardware.drivers import STEP_NS
from .hardware.noise import Noise
from .hardware.sensors import HeadSensors
from .hardware.serial_line import SerialLine
from .hardware.tap import Tap
from .recorder import Recorder

BOOT_MS = -600  # long enough before time 0 for the longest robot's roll call
NOBODY = -1
_HEAD = 0


class World:
    """The whole robot in its water. Board 0 is the head's; board n is node n's."""

    def __init__(self, robot: Robot, seed: int, zeroed: bool) -> None:
        seeds = np.random.default_rng(seed)
        pose_rad = seeds.uniform(-1, 1, (robot.vertebrae, 3)) * robot.wrist.stops_rad
        self.swimmer = Swimmer(robot, None if zeroed else pose_rad)
        self.head = boot_head(*board_settings(robot, _HEAD), zeroed)
        self.nodes = tuple(
            boot_node(*board_settings(robot, node), zeroed) for node in range(1, robot.nodes + 1)
        )
        ios = [self.head.io, *(node.io for node in self.nodes)]
        self.boards = tuple(
            Board(io, self.swimmer, robot, number, seeds, BOOT_MS * STEP_NS)
            for number, io in enumerate(ios)
        )
        self.tap = Tap()
        self.bus1 = Bus(1, tuple(board.can1 for board in self.boards), self.tap, seeds)
        self.bus2 = Bus(2, tuple(board.can2 for board in self.boards), self.tap, seeds)
        self.line = SerialLine(self.head.serial, robot.boards.link_baud)
        self.sensors = HeadSensors(self.head.sensors, self.swimmer, robot, Noise(seeds))
        self.recorder = Recorder(self.swimmer, self.bus1, self.bus2)
        self.now_ms = BOOT_MS  # the physics' time
        self.polls = False  # the head's main loop runs before this tick
        self.is_remote = False
        self._ticking = NOBODY
        self._tick_ns = 0.0
        share(self)

    def run(self, until_ms: int) -> int:
        """Advance to a time, and return NOBODY.

        If the firmware is remote, return early with each board that is due: its inputs are
        filled, and the caller must fill its outputs before calling again.
        """
        while True:
            if self._ticking != NOBODY:
                self._finish_tick(self._ticking)
            self._ticking = self._next_due(until_ms)
            if self._ticking == NOBODY:
                return NOBODY
            self._begin_tick(self._ticking)
            if self.is_remote:
                return self._ticking
            now_us = self.boards[self._ticking].now_us
            if self._ticking != _HEAD:
                self.nodes[self._ticking - 1].tick(now_us)
                continue
            if self.polls:
                self.head.poll()
            self.head.tick(now_us)

    def _next_due(self, until_ms: int) -> int:
        """Step the physics until some board's tick falls within the coming step."""
        while self.now_ms < until_ms:
            due, self._tick_ns = NOBODY, float((self.now_ms + 1) * STEP_NS)
            for number in range(len(self.boards)):
                if self.boards[number].crystal.next_tick_ns < self._tick_ns:
                    due, self._tick_ns = number, self.boards[number].crystal.next_tick_ns
            self.bus1.advance(self._tick_ns)
            self.bus2.advance(self._tick_ns)
            if due != NOBODY:
                return due
            self._step()
        return NOBODY

    def _begin_tick(self, number: int) -> None:
        board = self.boards[number]
        board.begin_tick(self._tick_ns, self._tick_ns - self.now_ms * STEP_NS)
        if board.can1.waiting:
            self.bus1.wake()
        if board.can2.waiting:
            self.bus2.wake()
        if number == _HEAD:
            self.sensors.sample()
            self.polls = self.line.before_poll(self._tick_ns)

    def _finish_tick(self, number: int) -> None:
        drivers = self.boards[number].drivers
        drivers.apply(self._tick_ns - self.now_ms * STEP_NS)
        if number == _HEAD:
            if self.polls:
                self.line.after_poll(self._tick_ns)
        elif self.now_ms >= 0:
            since_us = self.boards[_HEAD].crystal.since_tick_us(self._tick_ns)
            head_us = 1000 * self.head.uptime_ms + since_us
            self.recorder.after_tick(self.nodes[number - 1], drivers, head_us)

    def _step(self) -> None:
        for number in range(len(self.boards)):
            self.boards[number].drivers.drive()
        if self.now_ms >= 0:  # Until then the robot is held still.
            self.swimmer.step()
        self.now_ms += 1
        if self.now_ms >= 0:
            self.recorder.after_step(self.now_ms)


@entry
def run_compiled(world: World, until_ms: int) -> int:
    return world.run(until_ms)
