"""The update's client, against answers that are written out by hand."""

from eelbot.deploy.update.client import UpdateClient
from eelbot.protocol.pilot import with_crc
from eelbot.protocol.update_frames import UPDATE_GAPS, UPDATE_REPLY, UPDATE_REQUEST
from safety.bench import blank


class LateGaps:
    """Each node lacks the word of its own number, and says so just after its reply."""

    def __init__(self):
        self._late, self._number = [], 0

    def exchange(self, frames, wait_s):
        heard, self._late = self._late, []
        for ident, _ in frames:
            node = ident - UPDATE_REQUEST.ident
            heard.append(
                with_crc(UPDATE_REPLY, blank(UPDATE_REPLY) | {"number": self._number}, node)
            )
            self._late.append(with_crc(UPDATE_GAPS, {"word": 0, "lacks": 1 << node}, node))
            self._number += 1
        return heard


def test_a_gap_that_comes_after_its_reply_is_given_once_with_that_boards_next():
    client = UpdateClient(LateGaps())
    gaps = [client.ask(node, "gaps").gaps for node in (1, 2, 1, 2)]
    assert gaps == [set(), set(), {1}, {2}]
