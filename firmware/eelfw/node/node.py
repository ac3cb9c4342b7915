"""A node's tick: sense, do one job, and close the position loops.

The jobs take turns, so that no tick is long. A stride of six ticks has room for four jobs
and for the two halves of one report, which goes first when its millisecond comes.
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
from ..servo import Servos
from ..viper import const
from .clock import Clock, advance
from .gait import Gait
from .motion import Motion
from .reports import Reports
from .safety import Safety
from .status import Status
from .wrist import Wrists

_POSE = const(0)  # the jobs
_SOLVE = const(1)
_RECEIVE = const(2)
_OBEY = const(3)
_LAST_BEAT = const(5)  # of a stride
_LATEST_REPORT_US = const(3000)  # one missed by more, as when the clock steps, waits a cycle


class Node:
    """Drives one or two wrists. `motors` lists q1, q2 and q3 of each, from the head aft."""

    def __init__(self, io: Io, settings: "dict[str, int]", motors: "list[dict[str, int]]") -> None:
        self.io = io
        self.clock = Clock()
        self._safety = Safety()
        self._motors = Motors(io.motors, settings, motors)
        self.servos = Servos(self._motors, motors)
        self._gait = Gait(settings, len(motors) // 3)
        self._wrists = Wrists(settings, len(motors) // 3)
        self._motion = Motion(self._gait, self._motors, self.servos)
        status = Status(io, self.clock, self._safety, self._motors)
        self._reports = Reports(settings, io, status, self._motors, self.servos)
        self._broadcast = Message(GAIT_LAYOUT)
        self._bus1 = io.bus1.rx
        self._bus2 = io.bus2.rx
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
        beat, job = self._beat, self._job
        reports, servos = self._reports, self.servos
        shared_us = advance(self.clock.state, now_us)
        self._motors.sense()

        if (shared_us - reports.due_us) % reports.cycle_us < _LATEST_REPORT_US:
            reports.step(shared_us)
            job -= 1  # It waits for the next tick.
        elif job == _RECEIVE:
            self._receive()
        elif job == _OBEY:
            self._obey()
        elif job > _OBEY or not servos.is_engaged:
            pass
        elif self._motion.is_returning:
            if job == _SOLVE:
                self._motion.return_to_straight()
        elif job == _POSE:  # for the last tick of the next stride
            self._gait.step(shared_us + 1000 * (2 * _LAST_BEAT + 1 - beat))
        else:
            self._wrists.solve(self._gait.pose_udeg, servos.goal_udeg)

        if servos.is_engaged:
            servos.step(beat)
        if beat < _LAST_BEAT:
            self._beat, self._job = beat + 1, job + 1
        else:
            self._beat, self._job = 0, _POSE

    def _receive(self) -> None:
        bus1, broadcast = self._bus1, self._broadcast
        while bus1.first != bus1.end:
            slot = bus1.first
            ident = bus1.ident[slot]
            if ident == GAIT and broadcast.read(bus1):
                if broadcast.values[GAIT_MODE] == MODE_STOP:  # whatever time it carries
                    self._stop()
                self._stamp_us = bus1.stamp_us[slot]
            elif ident == ESTOP:
                self._stop()
            bus1.first = (slot + 1) % bus1.slots  # `pop`, without the price of a call

    def _stop(self) -> None:
        self._stamp_us = -1  # A broadcast from before the stop must not undo it.
        self._safety.stop()
        self._settle()

    def _obey(self) -> None:
        safety, frame, bus2 = self._safety, self._broadcast.values, self._bus2
        if self._stamp_us >= 0 and self.clock.hear(frame[GAIT_TIME_MS], self._stamp_us):
            if frame[GAIT_MODE] != safety.mode:
                safety.hear(frame[GAIT_MODE])
            if self._drive == DRIVE_RUNNING:  # An easing node finishes the gait that it had.
                self._gait.follow(frame)
        else:  # Two strides in five bring no broadcast, and have time for slower things.
            self._motors.sense_supply()
            if self.clock.has_just_lost_lock():
                safety.lose_bus1()
        self._stamp_us = -1
        while bus2.first != bus2.end:  # After the broadcast, so that a stop has the last word.
            if bus2.ident[bus2.first] == ESTOP:
                safety.stop()
            bus2.pop()
        if self._drive == DRIVE_EASING and self._motion.is_eased():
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
                self._gait.begin(self._broadcast.values)
                self._motion.start()
            self._gait.fade_in()
        elif drive == DRIVE_EASING:
            self._motion.ease()
        else:
            self.servos.release()
