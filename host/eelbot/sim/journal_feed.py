"""Tell the journal what the boards hold, so that a cut link or bus hides nothing from it."""

from typing import Any

from eelfw.core.head.head import Head
from eelfw.core.node.node import Node

from ..compiler.views import Word
from ..journal import Journal
from ..protocol.choices import FIRST_WARNINGS, MORE_WARNINGS

_FAULT = ("fault", "fault_motor")
_HEAD_STATUS = (*_FAULT, "fault_node", "state", "action_number")


class _Watched:
    def __init__(self, view: object, name: str) -> None:
        self.value: Any = Word(view, name)  # Compiled code sees a `Word` as the number in it.
        self.seen = -1


def _warnings_of(head: Head) -> list[tuple[object, str]]:
    groups = (head.warnings, FIRST_WARNINGS), (head.more_warnings, MORE_WARNINGS)
    return [(message, warning.name) for message, warnings in groups for warning in warnings]


class JournalFeed:
    def __init__(self, head: Head, nodes: list[Node]) -> None:
        self.has_news = False
        self._uptime_ms: Any = Word(head.status, "uptime_ms")
        self._watched = (
            *(_Watched(head.status, name) for name in _HEAD_STATUS),
            *(_Watched(message, name) for message, name in _warnings_of(head)),
            *(_Watched(node.status, name) for node in nodes for name in _FAULT),
        )

    def look(self) -> None:
        if not self._uptime_ms:  # The head has not reported since it booted.
            return
        for i in range(len(self._watched)):
            word = self._watched[i]
            if word.value != word.seen:
                word.seen, self.has_news = word.value, True

    def tell(self, journal: Journal, t_s: float, head: Head, nodes: list[Node]) -> None:
        self.has_news = False
        warnings = {name: getattr(message, name) for message, name in _warnings_of(head)}
        journal.note_head(t_s, head.status, warnings)
        for number, node in enumerate(nodes, 1):
            journal.note_node(t_s, number, node.status)
