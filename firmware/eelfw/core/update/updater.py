"""The updater's tick: take an image's words, and answer the host.

Whatever touches the flash is a job for the main loop: see `service/update.py`.
"""

from ..can import codes
from ..can.frame import FAMILY, Frame
from ..can.messages import UpdateGaps, UpdateHeadWord, UpdateReply, UpdateRequest
from ..head.link import Link
from ..ports import Io, SerialPort
from ..timebase import TICKS_WRAP_US
from .image import GROUP_WORDS, Image
from .router import UpdateRouter

PROTOCOL = 1
NO_JOB, WRITE_PAGE, BEGIN_TRIAL, CONFIRM, FINISH = range(5)
_SILENCE_US = 5_000_000
_LEAVE_US = 100_000  # The head passes on the repeats of a leave meanwhile.
_MOST_GAPS = 24  # They and the reply fit the link's queue.
_TICKS_PER_PAGE = 5  # A board cannot receive while it writes flash. In between, it can answer.
_BURST_BAUD = 115_200  # Whatever the link's rate, it writes two lines at a time.


class Updater:
    """On a node, `serial` is never used."""

    def __init__(self, io: Io, serial: SerialPort, node: int) -> None:
        self.io = io
        self.is_head = node == 0
        self.link = Link(serial, _BURST_BAUD)
        self.image = Image()
        self.phase = codes.PHASE_IDLE
        self.job = NO_JOB  # While there is one, only the main loop changes `phase`.
        self.is_finished = False
        # The service sets these.
        self.version_low = 0  # 16 bits each, of the bundle that runs
        self.version_high = 0
        self.mpy_format = 0
        self.slot_words = 0
        self.written_low = 0  # of the version in the idle slot, once that is written
        self._node = node
        self._router = UpdateRouter(io.bus2, self.link, self.is_head)
        self._word_ident = codes.UPDATE_NODE_WORD if node else codes.UPDATE_HEAD_WORD
        self._word = UpdateHeadWord()  # A node's word has the same layout.
        self._request = UpdateRequest()
        self._reply = UpdateReply()
        self._gaps = UpdateGaps()
        self._owes_reply = False
        self._ticks_since_page = 0
        self._last_request_us = -1
        self._patience_us = _SILENCE_US

    def tick(self, now_us: int) -> None:
        if self._last_request_us < 0:
            self._last_request_us = now_us
        if self._owes_reply:
            self._reply_when_ready()
        self._receive(now_us)
        self._router.send()
        if self.job != NO_JOB:
            return
        if (now_us - self._last_request_us) % TICKS_WRAP_US > self._patience_us:
            self._start_job(FINISH)
        elif self.phase == codes.PHASE_WRITING:
            self._ticks_since_page = (self._ticks_since_page + 1) % _TICKS_PER_PAGE
            if self._ticks_since_page == 0:
                self._start_job(WRITE_PAGE)

    def _receive(self, now_us: int) -> None:
        from_bus, from_link = self.io.bus2.rx, self.link.received
        for _ in range(from_bus.count()):
            self._router.pass_up(from_bus.front())
            self._hear(from_bus.front(), now_us)
            from_bus.pop()
        self.link.receive()
        while not from_link.is_empty():
            self._router.pass_down(from_link.front())
            self._hear(from_link.front(), now_us)
            from_link.pop()

    def _hear(self, frame: Frame, now_us: int) -> None:
        if frame.ident == self._word_ident:
            if self.phase == codes.PHASE_RECEIVING and self._word.unpack(frame):
                self.image.add(self._word.word, frame)
                if not self.image.missing_words:
                    self.phase = codes.PHASE_RECEIVED
            return
        request, is_leaving = self._request, self._patience_us == _LEAVE_US
        if is_leaving or frame.ident & FAMILY != codes.UPDATE_REQUEST:
            return
        if not request.unpack(frame):
            return
        self._last_request_us = now_us  # A request to any board shows that the host is there.
        if request.ask == codes.ASK_LEAVE:
            self._patience_us = _LEAVE_US
        elif frame.ident == codes.UPDATE_REQUEST + self._node:
            self._obey(request.ask, request.value)
            self._reply.number = request.number
            is_platform = request.ask == codes.ASK_PLATFORM
            self._reply.low = self.mpy_format if is_platform else self.version_low
            self._reply_when_ready()

    def _obey(self, ask: int, value: int) -> None:
        """Carry out a request. Each acts in one phase only, so that a repeat does nothing."""
        phase = self.phase
        if self.job != NO_JOB:
            return
        if ask == codes.ASK_GAPS:
            self._send_gaps()
        elif ask == codes.ASK_BEGIN and phase == codes.PHASE_IDLE and 0 < value <= self.slot_words:
            self.image.begin(value)
            self.phase = codes.PHASE_RECEIVING
        elif ask == codes.ASK_WRITE and phase == codes.PHASE_RECEIVED:
            self.phase, self._ticks_since_page = codes.PHASE_WRITING, 0
        elif ask == codes.ASK_TRY and phase == codes.PHASE_WRITTEN and value == self.written_low:
            self._start_job(BEGIN_TRIAL)
        elif (
            ask == codes.ASK_CONFIRM and phase == codes.PHASE_ON_TRIAL and value == self.version_low
        ):
            self._start_job(CONFIRM)

    def _start_job(self, job: int) -> None:
        self.job = job
        self.io.wants_service = True

    def _send_gaps(self) -> None:
        sent = 0
        for group, bits in enumerate(self.image.gaps):
            if bits and sent < _MOST_GAPS:
                self._gaps.word = self.image.first_word + group * GROUP_WORDS
                self._gaps.lacks = bits
                self._gaps.send(self._router.outbox, self._node)
                sent += 1

    def _reply_when_ready(self) -> None:
        """The reply to a try or a confirm must tell its outcome, so it waits for that job."""
        self._owes_reply = self.job in (BEGIN_TRIAL, CONFIRM)
        if not self._owes_reply:
            reply = self._reply
            reply.protocol, reply.phase, reply.high = PROTOCOL, self.phase, self.version_high
            reply.send(self._router.outbox, self._node)
