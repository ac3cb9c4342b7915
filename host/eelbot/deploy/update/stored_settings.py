"""After an update, bring each board's stored settings into line with the new robot file.

All that this needs is on the boards, so a later run finishes one that is cut short.
"""

from collections.abc import Iterable

from eelbot.live.requests import Connection
from eelbot.live.settings.client import SettingsClient
from eelbot.live.settings.flash import FlashReader
from eelbot.live.settings.names import Setting
from eelbot.live.settings.stored import Stored, lacks_file_values, review, with_file_values
from eelbot.model.robot import Robot
from eelbot.model.robot.carried import CARRIED
from eelfw.service.settings import FIRST_SETTINGS_PAGE

from ..bundle import SETTINGS
from ..legacy_settings import built_values


def reconcile_settings(
    connection: Connection, robot: Robot, nodes: Iterable[int]
) -> dict[int, list[Stored]]:
    """Those boards must run a version built from `robot`. Return what became of each setting."""
    reader, old_files = FlashReader(connection), dict[bytes, bytes]()
    reported, kept, stale = {}, dict[Setting, int](), []
    for node, store in reader.stores(nodes, FIRST_SETTINGS_PAGE).items():
        items = store.items
        if lacks_file_values(items):
            idle = 1 - reader.boot_records([node])[node][0]
            image = reader.header(node, idle)  # Nodes of one version share their image.
            if image not in old_files:
                old_files[image] = _old_settings(reader, node, idle)
            items = with_file_values(items, built_values(old_files[image], node))
        found = review(items, node, robot)
        reported[node] = found.differing
        if found.items != store.items:
            kept |= found.kept
            stale.append(node)
    SettingsClient(connection).write(kept, stale)
    return reported


def _old_settings(reader: FlashReader, node: int, slot: int) -> bytes:
    """Empty unless the slot holds an image of release 0.1."""
    for name, read in reader.files(node, slot):
        if name in (CARRIED, SETTINGS):
            return read() if name == SETTINGS else b""
    return b""
