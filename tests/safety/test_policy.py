"""Look-up in a table where anything unlisted is refused."""

from eelfw.policy import REFUSED, next_state

TABLE = ((1, 5, 2), (1, 6, 0), (2, 5, 3))


def test_a_row_needs_both_its_state_and_its_event():
    answers = {(s, e): next_state(TABLE, s, e) for s in range(4) for e in range(8)}
    allowed = {pair: state for pair, state in answers.items() if state != REFUSED}
    assert allowed == {(1, 5): 2, (1, 6): 0, (2, 5): 3}


def test_a_refusal_cannot_be_taken_for_a_state():
    assert next_state((), 0, 0) < 0
