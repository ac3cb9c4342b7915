"""The places where the boards' firmware crashed, as the boards themselves tell them."""

from typing import Any

from eelbot.common.errors import EelError

from .settings.client import SettingsClient


class Crashes:
    """Asks only a board whose stored fault is an exception, and again only if its state changes."""

    def __init__(self, client: SettingsClient) -> None:
        self._client = client
        self._known: dict[int, tuple[object, str | None]] = {}

    def add_to(self, status: dict[str, Any]) -> dict[str, Any]:
        """Give each board of a `snapshot` its `crash`."""
        for board in (status["head"], *status["nodes"]):
            node, condition = board["node"], (board["state"], board["fault"], board["stored_fault"])
            if node not in self._known or self._known[node][0] != condition:
                self._known[node] = condition, self._ask(board)
            board["crash"] = self._known[node][1]
        return status

    def _ask(self, board: dict[str, Any]) -> str | None:
        has_crashed = (board["stored_fault"], board["stored_node"]) == ("exception", board["node"])
        if not has_crashed or board["state"] in ("missing", "silent"):
            return None
        try:
            return self._client.read_crash(board["node"]) or None
        except EelError:  # The rest of the status is still worth showing.
            return None
