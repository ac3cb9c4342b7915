"""Tell the journal what the boards hold, so that a cut link or bus hides nothing from it."""

from ..compiler.views import Word
from ..journal import Journal
from ..protocol.choices import WARNINGS
from .world import World

_FAULT = ("fault", "fault_motor")
_HEAD_STATUS = (*_FAULT, "fault_node", "state", "action_number")


class JournalFeed:
    def __init__(self, world: World, journal: Journal) -> None:
        self._journal = journal
        self._head, self._nodes = world.head, world.nodes
        words = [Word(self._head.status, name) for name in _HEAD_STATUS]
        words += [Word(self._head.warnings, warning.name) for warning in WARNINGS]
        words += [Word(node.status, name) for node in self._nodes for name in _FAULT]
        self._watched = [word.memory for word in words]
        self._seen = b""

    def note(self, now_ms: int) -> None:
        watched = b"".join(self._watched)  # It seldom changes, and this is much the fastest way.
        if watched == self._seen or now_ms < 0 or not self._head.status.uptime_ms:
            return
        self._seen, t_s = watched, now_ms / 1000
        self._journal.note_head(t_s, self._head.status, self._head.warnings)
        for number, node in enumerate(self._nodes, 1):
            self._journal.note_node(t_s, number, node.status)
