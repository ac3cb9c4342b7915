"""The settings that a live robot's boards have stored, which count instead of its file's."""

from typing import Any

from eelbot.common.errors import EelError
from eelbot.model.robot import Robot
from eelbot.model.robot.protections import protections_off
from eelfw.service.settings import FIRST_SETTINGS_PAGE

from .identity import with_settings
from .requests import Connection
from .settings.flash import FlashReader
from .settings.stored import Review, review


class StoredSettings:
    """Asks a board once, and only if it says that it has some. `robot` is the carried one."""

    def __init__(self, connection: Connection, robot: Robot) -> None:
        self._reader, self._robot = FlashReader(connection), robot
        self._known: dict[int, Review] = {}
        self._in_force = robot

    def add_to(self, status: dict[str, Any]) -> dict[str, Any]:
        """Give a `snapshot` its `stored`, and the protections that are off with those values."""
        boards = (status["head"], *status["nodes"])
        nodes = {b["node"] for b in boards if b["store"] == "saved" and b["state"] != "silent"}
        try:
            if unknown := sorted(nodes - self._known.keys()):
                self._ask(unknown)
        except EelError:  # The rest of the status is still worth showing.
            return status | {"stored": None}
        stored = [
            {"name": one.name, "value": one.value, "file": one.file}
            for _, found in sorted(self._known.items())
            for one in found.told
            if one.outcome.startswith("kept")
        ]
        off = [one._asdict() for one in protections_off(self._in_force)]
        return status | {"stored": stored, "protections_off": off}

    def _ask(self, nodes: list[int]) -> None:
        for node, store in self._reader.stores(nodes, FIRST_SETTINGS_PAGE).items():
            self._known[node] = found = review(store.items, node, self._robot)
            values = {setting: raw / setting.scale for setting, raw in found.kept.items()}
            self._in_force = with_settings(self._in_force, values)
