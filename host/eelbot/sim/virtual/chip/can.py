"""`machine.CAN` on the G4's FDCAN: standard frames, three mailboxes, two FIFOs of three frames."""

from . import core as levels
from . import costs, host
from . import layout as at
from .core import NEVER, Interrupt, Peripheral, core
from .hints import Any
from .host import inputs, outputs
from .pin import Pin, pins

_PINS = {1: ("A12", "A11"), 2: ("B13", "B12")}
_FIFO_FRAMES = 3
_MOST_FILTERS = 28
_IDENTS = 0x800
_WARNING_ERRORS, _PASSIVE_ERRORS = 96, 128
_EINVAL = 22
_LONGEST_FRAME_US, _SHORTEST_FRAME_US = 135, 47
_WORD = 8 if host.sys.maxsize >> 32 else 4
_controllers: "dict[int, CAN]" = {}


class Fifo:
    def __init__(self) -> None:
        self.idents, self.lengths = [0] * _FIFO_FRAMES, [0] * _FIFO_FRAMES
        self.data = [bytearray(8) for _ in range(_FIFO_FRAMES)]
        self.first = self.count = 0
        self.has_news = False
        self.is_masked = False  # from its interrupt until a frame is taken from it
        self.has_lost = False  # Losses in that time count as one.


class RxInterrupt(Interrupt):
    fifos: "tuple[Fifo, Fifo]"

    def run(self) -> None:
        for fifo in self.fifos:
            if fifo.has_news and not fifo.is_masked:
                fifo.has_news, fifo.is_masked = False, True
                Interrupt.run(self)


class CAN(Peripheral):
    STATE_STOPPED, STATE_ACTIVE, STATE_WARNING, STATE_PASSIVE, STATE_BUS_OFF = range(5)
    MODE_NORMAL = 0
    IRQ_RX = 2
    FLAG_RTR, FLAG_EXT_ID, FLAG_UNORDERED = 1, 2, 16
    RECV_ERR_FULL, RECV_ERR_OVERRUN = 1, 2
    TX_QUEUE_LEN = at.MAILBOXES

    def __new__(cls, id: int, bitrate: int, mode: int = 0, sample_point: int = 75) -> "CAN":
        if id not in _PINS:
            raise ValueError(f"CAN({id}) doesn't exist")
        if mode != CAN.MODE_NORMAL:
            raise NotImplementedError("the virtual board's CAN has only its normal mode")
        if id not in _controllers:
            _controllers[id] = object.__new__(cls)
            _controllers[id].create(id)
        _controllers[id].init(bitrate)
        return _controllers[id]

    def create(self, id: int) -> None:
        self._id = id
        self._in = at.CAN_IN + (id - 1) * at.CAN_IN_WORDS
        self._out = at.CAN_OUT + (id - 1) * at.CAN_OUT_WORDS
        self._boxes = [self._out + at.BOXES + i * at.FRAME_WORDS for i in range(at.MAILBOXES)]
        self._box_data = [host.bytes_of(outputs, box + at.DATA, 8) for box in self._boxes]
        self._frames = [self._in + at.FRAMES + i * at.FRAME_WORDS for i in range(at.MOST_FRAMES)]
        self._frame_data = [host.bytes_of(inputs, frame + at.DATA, 8) for frame in self._frames]
        self._interrupt = RxInterrupt(self, levels.CAN)
        self._is_on = self._is_off_bus = False
        self._busy = 0  # a bit for each mailbox whose frame has not left
        self._done = 0  # and for each that the driver has yet to free
        self._errors = self._arrived = 0
        self._sent = Interrupt(self, levels.CAN)
        self._sent.handler = CAN._free_one
        self._view: object = None
        self._view_length = bytearray(_WORD)
        self._known_views: set[int] = set()
        self._state = CAN.STATE_ACTIVE
        core.peripherals.append(self)
        core.step_hooks.append(self._begin_step)

    def init(self, bitrate: int) -> None:
        """It hears nothing until it has filters."""
        self._pins = [pins[name].take(self, Pin.ALT, 9) for name in _PINS[self._id]]
        self._fifos = self._interrupt.fifos = Fifo(), Fifo()
        self._entries = [0] * 5  # into each state
        self._is_on, self._receive_errors = True, 0
        outputs[self._out + at.BITRATE] = bitrate
        self.set_filters(())
        self.restart()

    def deinit(self) -> None:
        if self._is_on:
            self.set_filters(())
            self.restart()
        self._is_on, self._interrupt.handler = False, None
        outputs[self._out + at.BITRATE] = 0

    def set_filters(self, filters: Any) -> None:
        self._check()
        self._filters: list[tuple[int, int, Fifo]] = []
        for item in ((0, 0, 0),) if filters is None else filters:
            if len(item) != 3:
                raise ValueError("filter items must have length 3")
            if item[2]:
                raise NotImplementedError("the virtual board's CAN has only standard frames")
            if not (0 <= item[0] < _IDENTS and 0 <= item[1] < _IDENTS):
                raise ValueError("invalid id")
            if len(self._filters) == _MOST_FILTERS:
                raise ValueError("too many filters for this ID type")
            self._filters.append((item[0], item[1], self._fifos[len(self._filters) % 2]))
        # The host filters too, which only spares us frames that no filter wants.
        coarse = [entry[:2] for entry in self._filters]
        coarse = coarse if len(coarse) <= at.COARSE_FILTERS else [(0, 0)]
        outputs[self._out + at.FILTER_COUNT] = len(coarse)
        for i, entry in enumerate(coarse):
            outputs[self._out + at.FILTERS + 2 * i] = entry[0]
            outputs[self._out + at.FILTERS + 2 * i + 1] = entry[1]

    def irq(self, handler: object = None, trigger: int = 0, hard: bool = False) -> None:
        self._check()
        if trigger & ~CAN.IRQ_RX:
            raise NotImplementedError("the virtual board's CAN interrupts only on reception")
        if handler is not None and not callable(handler):
            raise ValueError("handler must be None or callable")
        self._interrupt.handler, self._interrupt.is_hard = handler if trigger else None, hard
        for fifo in self._fifos:
            self._unmask(fifo)

    def send(self, id: int, data: object, flags: int = 0) -> "int | None":
        self._check(costs.CAN_FRAME_NS)
        length = host.size_of(data)
        if length > 8:
            raise OverflowError("data too long")
        if flags & ~CAN.FLAG_UNORDERED:
            raise NotImplementedError("the virtual board's CAN has only standard data frames")
        if not 0 <= id < _IDENTS:
            raise ValueError("invalid id")
        free = -1
        for box in range(at.MAILBOXES):
            if not (self._busy | self._done) >> box & 1:
                free = box if free < 0 else free
            elif outputs[self._boxes[box] + at.IDENT] == id and not flags:
                return None
        if free < 0:
            return None
        self._busy |= 1 << free
        outputs[self._boxes[free] + at.IDENT] = id
        outputs[self._boxes[free] + at.LENGTH] = length
        outputs[self._boxes[free] + at.AT_US] = core.elapsed_us() - core.step_end_us
        host.scratch.readinto(self._box_data[free], length)
        if self._pins[0].check_user(self) and not self._is_off_bus:
            outputs[self._out + at.LOADED] |= 1 << free
        return free

    def cancel_send(self, box: int) -> bool:
        """The port waits for a frame that is on the wire. Here that takes as long as the longest
        frame, which also keeps its mailbox until the next step."""
        self._check()
        if not 0 <= box < at.MAILBOXES:
            raise IndexError
        bit = 1 << box
        if not self._busy & bit:
            return False
        outputs[self._out + at.LOADED] &= ~bit
        outputs[self._out + at.CANCELLED] |= bit
        self._finish(bit & ~inputs[self._in + at.ON_WIRE])
        if bit & self._busy:
            core.work(1000 * _LONGEST_FRAME_US)
        return True

    def recv(self, result: Any = None) -> Any:
        self._check()
        if result is not None and (len(result) < 4 or not isinstance(result[1], memoryview)):
            raise TypeError
        fifo = self._fifos[0] if self._fifos[0].count else self._fifos[1]
        if not fifo.count:
            return None
        if result is None:
            result = [0, memoryview(bytearray(64)), 0, 0]
        slot, view = fifo.first, result[1]
        if view is self._view or self._check_view(view):
            # Like the port, set the length in the memoryview itself, which Python cannot.
            self._view_length[0] = 8
            view[:] = fifo.data[slot]
            self._view_length[0] = fifo.lengths[slot]
        result[0], result[2], result[3] = fifo.idents[slot], 0, self._receive_errors
        fifo.first, self._receive_errors = (slot + 1) % _FIFO_FRAMES, 0
        fifo.count -= 1
        self._unmask(fifo)
        core.work(costs.CAN_FRAME_NS)
        return result

    def state(self) -> int:
        core.work(costs.DRIVER_NS)
        return self._state if self._is_on else CAN.STATE_STOPPED

    def get_counters(self, result: Any = None) -> Any:
        self._check()
        result = [0] * 8 if result is None else result
        if not isinstance(result, list) or len(result) < 8:
            raise (ValueError if isinstance(result, list) else TypeError)
        busy, entries = self._busy, self._entries
        result[0], result[1] = self._errors, 0
        result[2], result[3], result[4] = entries[2], entries[3], entries[4]
        result[5] = (busy & 1) + (busy >> 1 & 1) + (busy >> 2)
        result[6], result[7] = self._fifos[0].count + self._fifos[1].count, self._overruns
        return result

    def restart(self) -> None:
        """The only way out of bus-off. It drops unsent frames and zeroes the counters."""
        for box in range(at.MAILBOXES):
            self.cancel_send(box)
        outputs[self._out + at.RESTARTED], self._done = 1, 0
        self._is_off_bus, self._errors, self._overruns = False, 0, 0
        self._state = CAN.STATE_ACTIVE
        for state in range(5):
            self._entries[state] = 0

    def on_due(self) -> None:
        """A frame has ended on the wire."""
        frame, data = self._frames[self._arrived], self._frame_data[self._arrived]
        self._arrived += 1
        self._await_frame()
        ident = inputs[frame + at.IDENT]
        for wanted, mask, fifo in self._filters:
            if not (ident ^ wanted) & mask:
                if self._pins[1].check_user(self):
                    self._store(fifo, ident, inputs[frame + at.LENGTH], data)
                return

    def _store(self, fifo: Fifo, ident: int, length: int, data: bytearray) -> None:
        if fifo.count == _FIFO_FRAMES:
            self._receive_errors |= CAN.RECV_ERR_OVERRUN
            self._overruns += not fifo.has_lost
            fifo.has_lost = True
            return
        slot = (fifo.first + fifo.count) % _FIFO_FRAMES
        fifo.idents[slot], fifo.lengths[slot] = ident, length
        fifo.data[slot][:] = data
        fifo.count += 1
        fifo.has_news = True
        if fifo.count == _FIFO_FRAMES:
            self._receive_errors |= CAN.RECV_ERR_FULL
        if not fifo.is_masked:
            self._interrupt.request()

    def _finish(self, boxes: int) -> None:
        while boxes:
            bit = boxes & -boxes
            boxes, self._busy, self._done = boxes ^ bit, self._busy & ~bit, self._done | bit
            is_long_masked = core.is_masked and core.now_us - core.masked_us > _SHORTEST_FRAME_US
            if core.level == levels.FLASH or is_long_masked:
                self._sent.request()
            else:
                self._done &= ~bit
                core.owe(costs.INTERRUPT_NS)

    def _free_one(self) -> None:
        """One mailbox per interrupt: two frames that leave while it is masked cost a mailbox."""
        self._done &= self._done - 1

    def _unmask(self, fifo: Fifo) -> None:
        fifo.is_masked = fifo.has_lost = False
        if fifo.has_news:
            self._interrupt.request()

    def _check_view(self, view: memoryview) -> bool:
        """A memoryview's second word has its offset above a type code, and its third its length."""
        with host.free_heap:
            if any(host.uctypes.bytearray_at(id(view) + _WORD + 1, _WORD - 1)):
                host.violation("CAN.recv writes to the start of a buffer, not to a slice of it")
            elif len(view) < 8 and id(view) not in self._known_views:
                host.violation("CAN.recv writes past the end of a buffer of {} bytes", len(view))
            else:
                self._known_views.add(id(view))
                self._view = view
                self._view_length = host.uctypes.bytearray_at(id(view) + 2 * _WORD, _WORD)
                self._view_length[:] = bytes(_WORD)
        return self._view is view

    def _check(self, span_ns: int = costs.DRIVER_NS) -> None:
        core.work(span_ns)
        if not self._is_on:
            raise OSError(_EINVAL)

    def _await_frame(self) -> None:
        self.due_us = NEVER
        if self._arrived < inputs[self._in + at.ARRIVALS]:
            into_step_us = inputs[self._frames[self._arrived] + at.AT_US]
            self.due_us = core.step_end_us - at.STEP_US + into_step_us

    def _begin_step(self) -> None:
        out, errors = self._out, self._errors
        outputs[out + at.LOADED] = outputs[out + at.CANCELLED] = outputs[out + at.RESTARTED] = 0
        if not host.is_in_lock_step:  # Nobody acknowledges, so its frames are repeated for ever.
            errors = _PASSIVE_ERRORS if self._busy else errors
        elif not self._is_off_bus:
            errors = inputs[self._in + at.ERRORS]
            self._is_off_bus = inputs[self._in + at.IS_OFF] != 0
            if not self._is_off_bus:
                self._finish(self._busy & ~inputs[self._in + at.BUSY])
        if errors != self._errors or self._is_off_bus:
            state = CAN.STATE_ACTIVE + (errors >= _WARNING_ERRORS) + (errors >= _PASSIVE_ERRORS)
            state = CAN.STATE_BUS_OFF if self._is_off_bus else state
            self._entries[state] += state > self._state
            self._errors, self._state = errors, state
        self._arrived = 0
        self._await_frame()
