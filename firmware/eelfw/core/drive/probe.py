"""Answer the host's ProbeRequest frames, which jog or step one motor or read a raw input."""

from ..can import codes
from ..can.frame import Frame, in_steps
from ..can.messages import ProbeReply, ProbeRequest, ProbeSample
from ..can.queue import FrameQueue
from ..ports import CHANNELS, Io
from .guard import Guard, hottest_q20
from .interlock import Interlock, refusal
from .joint_health import JointHealth
from .motor_test import MotorTest

GAIN_BASE = 512  # No one signal is wide enough for a gain: it is this times `value`, plus `amount`.

_NO_MOTOR = -1


class Probe:
    """`mode` is the mode that the head broadcasts, and `drive` the state of this board's motors."""

    def __init__(
        self, io: Io, node: int, guards: "list[Guard]", health: JointHealth, replies: FrameQueue
    ) -> None:
        self.drive = codes.DRIVE_OFF
        self.clock_error_us = 0
        self.interlock = Interlock()
        self.replies = replies
        self._io = io
        self._node = node
        self._guards = guards
        self._health = health
        self._test = MotorTest([guard.servo.motor for guard in guards])
        self._request = ProbeRequest()
        self._reply = ProbeReply()
        self._sample = ProbeSample()
        self._is_stepping = False
        self._next_sample = 0
        self._end_sample = 0  # of those that the host has asked for

    def answer(self, frame: Frame, mode: int, drive: int) -> None:
        if not self._request.unpack(frame):
            return
        reply = self._reply
        reply.number = self._request.number
        reply.value = reply.extra = reply.is_homed = 0
        reply.verdict = self._obey(mode, drive)
        reply.send(self.replies, self._node)

    def step(self, mode: int, drive: int) -> None:
        """Call every tick, after sensing."""
        interlock, test = self.interlock, self._test
        if not interlock.lease_ms:
            return
        interlock.step(self._refusal(mode, drive, test.motor if interlock.job else _NO_MOTOR))
        if interlock.job and self._is_stepping:
            verdict = test.step()
            if verdict != codes.VERDICT_DONE:
                interlock.end(verdict)
        elif interlock.job:
            test.jog()
        self._release_if_ended()

    def send_sample(self) -> None:
        """Send the next sample of the last step's capture, if the host has asked for any."""
        sample, test, index = self._sample, self._test, self._next_sample
        if index >= self._end_sample or self.interlock.job:
            return
        self._next_sample += 1
        sample.index = index
        sample.setpoint_udeg = test.setpoint_udeg(index)
        sample.position_udeg = 1000 * test.positions_mdeg[index]
        sample.current_ma = test.currents_ma[index]
        sample.send(self.replies, self._node)

    def _obey(self, mode: int, drive: int) -> int:
        request, reply, interlock = self._request, self._reply, self.interlock
        kind, index = request.probe, request.motor - 1
        verdict = codes.VERDICT_DONE
        if kind == codes.PROBE_STOP:
            interlock.end(codes.VERDICT_FINISHED)
            self._release_if_ended()
        elif kind == codes.PROBE_TICKET:
            verdict = self._offer(index, self._refusal(mode, drive, _NO_MOTOR))
        elif kind == codes.PROBE_TIMING:
            reply.value, reply.extra = self._io.longest_tick_us, self.clock_error_us
            if request.value:
                self._io.longest_tick_us = 0
        elif kind == codes.PROBE_SAMPLES:
            reply.value = self._test.taken
            self._next_sample = max(request.value, 0)
            self._end_sample = min(self._next_sample + request.amount, self._test.taken)
        elif kind == codes.PROBE_CHANNEL and 0 <= request.value < CHANNELS:
            reply.value = self._io.motors.counts[request.value]
            reply.extra = (self._io.motors.current_adc[request.value] >> 4) - 2048  # in 12 bits
        elif kind == codes.PROBE_CHANNEL or not 0 <= index < len(self._guards):
            verdict = codes.VERDICT_UNKNOWN
        elif kind == codes.PROBE_MOTOR:
            motor = self._guards[index].servo.motor
            reply.value, reply.extra = in_steps(motor.angle_udeg, 1000), motor.current_ma
            reply.is_homed = self._health.homed >> (index // 3 if self._node else index) & 1
        else:
            verdict = self._run(index, self._refusal(mode, drive, index))
        return verdict

    def _offer(self, gain: int, against: int) -> int:
        """Give a ticket. The request may bring one gain for that ticket's step; -1 is none."""
        request, interlock, test = self._request, self.interlock, self._test
        is_new = not interlock.lease_ms
        verdict = interlock.offer(against)
        if verdict == codes.VERDICT_DONE:
            if is_new or gain < 0:
                test.gains_given = 0
            if gain >= 0:
                test.give_gain(gain, GAIN_BASE * request.value + request.amount)
        self._reply.value, self._reply.extra = interlock.ticket, test.gains_given
        return verdict

    def _run(self, index: int, against: int) -> int:
        """Start a jog or a step of that motor, or keep it going."""
        request, test = self._request, self._test
        job = request.probe * CHANNELS + index
        verdict = self.interlock.ask(request.ticket, job, against)
        self._release_if_ended()
        if verdict == codes.VERDICT_DONE:
            test.jog_ma = request.value
            if self.drive == codes.DRIVE_OFF:
                self.drive, test.motor = codes.DRIVE_PROBING, index
                self._is_stepping = request.probe == codes.PROBE_STEP
                if self._is_stepping:
                    test.begin_step(request.value, request.amount)
        return verdict

    def _refusal(self, mode: int, drive: int, index: int) -> int:
        has_fault = index != _NO_MOTOR and self._guards[index].servo.motor.has_driver_fault()
        return refusal(mode, drive, hottest_q20(self._guards), has_fault)

    def _release_if_ended(self) -> None:
        if self.drive != codes.DRIVE_OFF and not self.interlock.job:
            self.drive = codes.DRIVE_OFF
            self._test.release()
