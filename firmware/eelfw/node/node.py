"""A node's tick: sense, do one job, and close the position loops.

The jobs take turns, so that no tick is long. A stride of five ticks has room for the four in
`_work` and for one report, which goes first when its millisecond comes.
"""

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
from ..servo import STRIDE_TICKS, Servos
from ..viper import const
from .clock import Clock
from .motion import Motion
from .reports import Reports
from .safety import Safety

_POSE = const(0)  # the jobs
_SOLVE = const(1)
_RECEIVE = const(2)
_OBEY = const(3)
_LAST_BEAT = const(4)
_LATEST_REPORT_US = const(2000)  # one missed by more, as when the clock steps, waits a cycle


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
        self._stamp_us = -1  # of the broadcast, until it has been obeyed
        self._drive = self._safety.drive  # the state that the motion has been set up for
        self._beat = 0
        self._job = _POSE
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
        beat, reports, servos = self._beat, self._reports, self.servos
        shared_us = self.clock.advance(now_us)
        self._motors.sense()
        if (shared_us - reports.due_us) % reports.cycle_us < _LATEST_REPORT_US:
            reports.send(shared_us)
        else:
            self._work(shared_us)
        if servos.is_engaged:
            servos.step(beat)
        if beat < _LAST_BEAT:
            self._beat = beat + 1
        else:
            self._beat = self._job = 0

    def _work(self, shared_us: int) -> None:
        job = self._job
        self._job = job + 1
        if job == _RECEIVE:
            self._receive()
        elif job == _OBEY:
            self._obey()
        elif not self.servos.is_engaged:
            return
        elif job == _POSE:  # for the last tick of the next stride
            self._motion.pose(shared_us + 1000 * (_LAST_BEAT - self._beat + STRIDE_TICKS))
        elif job == _SOLVE:
            self._motion.solve()

    def _receive(self) -> None:
        self._motors.sense_supply()
        bus1, bus2, broadcast = self.io.bus1.rx, self.io.bus2.rx, self._broadcast
        while bus1.first != bus1.end:
            ident = bus1.ident[bus1.first]
            if ident == GAIT and broadcast.read(bus1):
                self._stamp_us = bus1.stamp_us[bus1.first]
                if broadcast.values[GAIT_MODE] == MODE_STOP:  # whatever time it carries
                    self._stop()
            elif ident == ESTOP:
                self._stop()
            bus1.pop()
        while bus2.first != bus2.end:
            if bus2.ident[bus2.first] == ESTOP:
                self._stop()
            bus2.pop()

    def _stop(self) -> None:
        self._safety.stop()
        self._settle()

    def _obey(self) -> None:
        safety, motion, frame = self._safety, self._motion, self._broadcast.values
        if self._stamp_us >= 0 and self.clock.hear(frame[GAIT_TIME_MS], self._stamp_us):
            if frame[GAIT_MODE] != safety.mode:
                safety.hear(frame[GAIT_MODE])
            if self._drive == DRIVE_RUNNING:  # An easing node finishes the gait that it had.
                motion.gait.follow(frame)
        elif self.clock.has_just_lost_lock():
            safety.lose_bus1()
        self._stamp_us = -1
        if self._drive == DRIVE_EASING and motion.is_eased():
            safety.finish_easing()
        if safety.drive != self._drive:
            self._settle()

    def _settle(self) -> None:
        """Make the motors do what the safety table now says."""
        if self._safety.drive == self._drive:
            return
        self._drive = drive = self._safety.drive
        if drive == DRIVE_RUNNING:
            if not self.servos.is_engaged:
                self._motion.gait.begin(self._broadcast.values)
                self._motion.start()
            self._motion.gait.fade_in()
        elif drive == DRIVE_EASING:
            self._motion.ease()
        else:
            self.servos.release()
