"""Time constants, and the division of the shared time into each node's slots on bus 2."""

TICKS_WRAP_US = 1 << 30  # of a board's own clock
WRAP_MS = 2560  # of the time in the broadcast
WRAP_US = 1000 * WRAP_MS
SAMPLE_MASK = 511  # of the time in a report; 512 divides WRAP_MS
SILENCE_MS = 115  # A cut of 100 ms leaves 110 ms between two broadcasts.
BUS2_DOWN_MS = 200  # of silence
DISTRESS_MS = 160  # between a node's reports on bus 1; it divides WRAP_MS
# The head rests for up to 200 ms after an arm. So a rest this soon after a node's fault may belong
# to an arm from before the fault.
STALE_REST_MS = 220
_SHORTEST_ROUND_MS = 8  # A short robot gains nothing from reporting faster.


def round_ms(settings: "dict[str, int]") -> int:
    """In a round, each node has one millisecond for one frame on bus 2."""
    return max(settings["nodes"], _SHORTEST_ROUND_MS)


def status_period_ms(settings: "dict[str, int]") -> int:
    """Half the report cycle: rounds for two frames of each wrist, and one for the status.

    The cycle must divide the time's wrap, or slots would collide there.
    """
    period_ms = (2 * settings["vertebrae_per_node"] + 1) * round_ms(settings)
    while WRAP_MS % (2 * period_ms):
        period_ms += 1
    return period_ms
