"""The shared time, and the bus 2 slots that are cut from it."""

from .viper import const

WRAP_MS = const(2560)  # of the time in the broadcast
SAMPLE_MASK = const(511)  # of the time in a report; 512 divides WRAP_MS
SILENCE_MS = const(115)  # a cut of 100 ms leaves 110 ms between two broadcasts


def round_ms(settings: "dict[str, int]") -> int:
    """In a round, each node has one millisecond for one frame on bus 2.

    It is no shorter than a stride, so that no stride loses more than two ticks to reports.
    """
    return max(settings["nodes"], 8)


def status_period_ms(settings: "dict[str, int]") -> int:
    """Half the report cycle: rounds for two frames of each wrist, and one for the status.

    The cycle must divide the time's wrap, or slots would collide there.
    """
    period_ms = (2 * settings["vertebrae_per_node"] + 1) * round_ms(settings)
    while WRAP_MS % (2 * period_ms):
        period_ms += 1
    return period_ms
