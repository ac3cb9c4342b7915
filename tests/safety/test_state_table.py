"""Look-up in a table where anything unlisted is refused."""

import itertools

import pytest

from eelfw.core.state_table import REFUSED, StateTable


@pytest.mark.parametrize(
    "rows",
    [
        ((1, 5, 2), (1, 6, 0), (2, 5, 3)),
        ((0, 0, 1), (0, 2, 3), (1, 0, 0), (3, 0, 1), (3, 2, 2)),
    ],
)
def test_a_row_needs_both_its_state_and_its_event(rows):
    table = StateTable(rows)
    answers = {pair: table.next_state(*pair) for pair in itertools.product(range(-2, 9), repeat=2)}
    allowed = {pair: state for pair, state in answers.items() if state != REFUSED}
    assert allowed == {(state, event): after for state, event, after in rows}


def test_a_refusal_cannot_be_taken_for_a_state():
    assert StateTable(((1, 1, 0),)).next_state(0, 0) < 0
