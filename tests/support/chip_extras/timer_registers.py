"""The timers' counts and pulse widths as memory.

The firmware of release 0.1 reads them so, and must run here for its update to be tested.
"""

from array import array

from chip import host
from chip.core import core
from chip.modules import Namespace
from chip.timer import TimerChannel, timers

ADDRESSES = {2: 0x40000000, 3: 0x40000400, 4: 0x40000800, 5: 0x40000C00, 6: 0x40001000}
ADDRESSES |= {7: 0x40001400, 1: 0x40012C00, 8: 0x40013400, 15: 0x40014000, 16: 0x40014400}
ADDRESSES |= {17: 0x40014800, 20: 0x40015000}
CNT, CCR1 = 0x24, 0x34
_FIRST, _END = ADDRESSES[2], ADDRESSES[20] + 0x400
_words = array("i", bytes(_END - _FIRST))


def install():
    bases = {f"TIM{number}": address for number, address in ADDRESSES.items()}
    host.sys.modules["stm"] = Namespace(None, "", TIM_CNT=CNT, TIM_CCR1=CCR1, **bases)
    host.sys.modules["uctypes"] = Namespace(bytearray_at=bytearray_at)


def _hook_widths():
    next_step, set_width = core._next_step, TimerChannel.set_width

    def apply_and_step():
        _apply_widths()
        next_step()

    def set_and_show(channel, width):
        set_width(channel, width)
        _show_width(channel)

    core._next_step, TimerChannel.set_width = apply_and_step, set_and_show


def bytearray_at(address: int, size: int) -> bytearray:
    """As in `uctypes`. Counts arrive there with each step's inputs, and widths leave as it ends."""
    if not _FIRST <= address <= address + size <= _END:
        raise NotImplementedError("the virtual board has only the timers' registers as memory")
    if _show_counts not in core.step_hooks:
        core.step_hooks.append(_show_counts)
        _hook_widths()
    return host.bytes_of(_words, (address - _FIRST) // 4, size)


def _word(timer: int, offset: int) -> int:
    return (ADDRESSES[timer] + offset - _FIRST) // 4


def _show_counts() -> None:
    for id in timers:
        if timers[id].is_decoding:
            _words[_word(id, CNT)] = timers[id].decode()


def _show_width(channel: TimerChannel) -> None:
    _words[_word(channel.timer.id, CCR1) + channel.number - 1] = channel.width


def _apply_widths() -> None:
    for id in timers:
        channels = timers[id].channels
        for number in channels:
            if (width := _words[_word(id, CCR1) + number - 1]) != channels[number].width:
                channels[number].set_width(width)
