"""The shared time, and the bus 2 slots that are cut from it."""

from .viper import const

WRAP_MS = const(2560)  # of the time in the broadcast
SAMPLE_MASK = const(511)  # of the time in a report; 512 divides WRAP_MS
SILENCE_MS = const(115)  # a cut of 100 ms leaves 110 ms between two broadcasts


def report_cycle_ms(vertebrae: int, nodes: int) -> int:
    """The nodes take turns on bus 2, one frame a millisecond, in a cycle of two halves.

    Each half has two frames of every vertebra and the status of half the nodes. The cycle must
    divide the time's wrap, or slots would collide there.
    """
    half_ms = max(10, 2 * vertebrae + (nodes + 1) // 2)
    while WRAP_MS % (2 * half_ms):
        half_ms += 1
    return 2 * half_ms
