"""Pack and unpack one kind of frame by its layout in `frames.py`."""

from array import array

from .fixed import zeros
from .queue import FrameQueue
from .viper import const, micropython, ptr8, ptr32

_HALF = const(1 << 29)
_MASK = const((1 << 30) - 1)
_BITS = const(0)  # slots of one signal in `layout`
_BELOW_ZERO = const(1)  # how many raw values are negative
_STEP = const(2)
_SLOTS = const(3)


@micropython.viper
def _unpack(data: ptr8, at: int, layout: ptr32, values: ptr32, signals: int) -> int:
    held = 0  # bits read from `data` and not yet used
    count = 0
    for signal in range(signals):
        row = signal * _SLOTS
        bits = layout[row + _BITS]
        while count < bits:
            held |= data[at] << count
            at += 1
            count += 8
        below_zero = layout[row + _BELOW_ZERO]
        raw = ((held & ((1 << bits) - 1)) ^ below_zero) - below_zero
        values[signal] = raw * layout[row + _STEP]
        count -= bits
        held = (held >> bits) & ((1 << count) - 1)
    return 0


@micropython.viper
def _pack(values: ptr32, layout: ptr32, signals: int, data: ptr8, at: int) -> int:
    held = 0  # bits not yet written to `data`
    count = 0
    for signal in range(signals):
        row = signal * _SLOTS
        step = layout[row + _STEP]
        raw = ((values[signal] + _HALF) & _MASK) - _HALF
        if step > 1:
            raw = (raw + (step >> 1)) // step
        # Saturate: a value that wrapped round would read as a plausible wrong one.
        mask = (1 << layout[row + _BITS]) - 1
        lowest = -layout[row + _BELOW_ZERO]
        if raw < lowest:
            raw = lowest
        elif raw > lowest + mask:
            raw = lowest + mask
        held |= (raw & mask) << count
        count += layout[row + _BITS]
        while count >= 8:
            data[at] = held & 0xFF
            at += 1
            held >>= 8
            count -= 8
    if count:
        data[at] = held & 0xFF
    return 0


class Message:
    """Holds one frame's `values`, by the slots and in the units that `frames.py` names."""

    def __init__(self, layout: "tuple[tuple[int, int], ...]") -> None:
        self.values = zeros(len(layout))
        self.length = (sum(abs(bits) for bits, _ in layout) + 7) // 8
        self._signals = len(layout)
        self._layout = array("i")
        for bits, step in layout:
            self._layout.extend(array("i", (abs(bits), 1 << (-bits - 1) if bits < 0 else 0, step)))

    def read(self, queue: FrameQueue) -> bool:
        """Take the values of the queue's first frame, unless its length is wrong."""
        slot = queue.first
        if queue.length[slot] != self.length:
            return False
        _unpack(queue.data, 8 * slot, self._layout, self.values, self._signals)
        return True

    def pack(self, data: ptr8, at: int) -> None:
        _pack(self.values, self._layout, self._signals, data, at)

    def write(self, queue: FrameQueue, ident: int) -> bool:
        """Add a frame of the values, each rounded to its step. False if the queue is full."""
        _pack(self.values, self._layout, self._signals, queue.data, 8 * queue.end)
        return queue.push(ident, self.length)
