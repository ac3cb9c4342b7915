"""A node's tick: sense, listen, move, report."""

from ..board import EXACT_ID, Io
from ..frames import (
    DRIVE_EASING,
    DRIVE_RUNNING,
    ESTOP,
    GAIT,
    GAIT_LAYOUT,
    GAIT_MODE,
    GAIT_TIME_MS,
    MODE_STOP,
)
from ..message import Message
from ..motors import Motors
from ..queue import FrameQueue
from ..servo import Servos
from .clock import Clock
from .motion import Motion
from .reports import Reports
from .safety import Safety


class Node:
    """Drives one or two wrists. `motors` lists q1, q2 and q3 of each, from the head aft."""

    def __init__(self, io: Io, settings: "dict[str, int]", motors: "list[dict[str, int]]") -> None:
        self.io = io
        self.clock = Clock()
        self._safety = Safety()
        self._motors = Motors(io.motors, settings, motors)
        self.servos = Servos(self._motors, motors)
        self._motion = Motion(settings, self._motors, self.servos)
        self._reports = Reports(settings, io, self.clock, self._safety, self._motors, self.servos)
        self._broadcast = Message(GAIT_LAYOUT)
        self._bus1 = io.bus1.rx
        self._bus2 = io.bus2.rx
        self._drive = self._safety.drive  # the state that the motion has been set up for
        io.bus1.accept(GAIT, EXACT_ID)
        io.bus1.accept(ESTOP, EXACT_ID)
        io.bus2.accept(ESTOP, EXACT_ID)

    def zero(self) -> None:
        """Declare the wrists straight, as on a jig. Only an unhomed node obeys."""
        before = self._safety.drive
        self._safety.finish_zeroing()
        if self._safety.drive != before:
            self._motors.zero()

    def tick(self, now_us: int) -> None:
        clock, safety, motion = self.clock, self._safety, self._motion
        was_locked = clock.locked
        clock.advance(now_us)
        self._motors.sense()
        motion.gait.turn(clock.elapsed_us)

        if was_locked and not clock.locked:
            safety.lose_bus1()
        bus1, bus2 = self._bus1, self._bus2
        if bus1.first != bus1.end:
            self._listen(bus1, True)
        if bus2.first != bus2.end:
            self._listen(bus2, False)
        if self._drive == DRIVE_EASING and motion.is_eased():
            safety.finish_easing()
        if safety.drive != self._drive:
            self._enter(safety.drive)

        if self.servos.is_engaged:
            motion.step()
        self._reports.step(clock.shared_us)

    def _listen(self, queue: FrameQueue, is_bus1: bool) -> None:
        while queue.first != queue.end:
            ident = queue.ident[queue.first]
            if ident == GAIT:
                if is_bus1 and self._broadcast.read(queue):
                    self._follow(queue.stamp_us[queue.first])
            elif ident == ESTOP:
                self._safety.stop()
            queue.pop()

    def _follow(self, stamp_us: int) -> None:
        frame, safety = self._broadcast.values, self._safety
        mode = frame[GAIT_MODE]
        age_us = self.clock.hear(frame[GAIT_TIME_MS], stamp_us)
        if age_us < 0:
            if mode == MODE_STOP:  # The head sends these between broadcasts, too.
                safety.stop()
            return
        if mode != safety.mode:
            safety.hear(mode)
        if safety.drive != DRIVE_RUNNING:
            return  # An easing node finishes the gait that it had.
        if self.servos.is_engaged:
            self._motion.gait.follow(frame, age_us)
        else:
            self._motion.gait.begin(frame, age_us)

    def _enter(self, drive: int) -> None:
        self._drive = drive
        if drive == DRIVE_RUNNING:
            if not self.servos.is_engaged:
                self._motion.start()
            self._motion.gait.fade_in()
        elif drive == DRIVE_EASING:
            self._motion.ease()
        else:
            self.servos.release()
