"""Look-up in a safety table."""

from .viper import const

REFUSED = const(-1)


def next_state(table: "tuple[tuple[int, int, int], ...]", state: int, event: int) -> int:
    """Rows are (state, event, next state). What is not listed is refused."""
    for row in table:
        if row[0] == state and row[1] == event:
            return row[2]
    return REFUSED
