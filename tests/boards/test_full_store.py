"""Every setting stored at once, within the heap of a board's processor."""

import pytest

from eelbot.live.settings.client import SettingsClient
from eelbot.live.settings.flash import FlashReader
from eelbot.live.settings.names import settings_of
from eelbot.live.settings.stored import moved
from eelbot.sim.connection import SimulatedConnection
from eelfw.service.store import Store
from support.arm_board import Board
from support.arm_tape import Session, fully_fitted
from support.flashed import FileFlash


@pytest.mark.system
def test_a_board_boots_with_a_full_store_and_rewrites_it(tmp_path):
    robot = fully_fitted(48)
    session = Session(robot, (0, robot.nodes))
    connection = SimulatedConnection(session.simulation)
    client, settings = (
        SettingsClient(connection),
        [s for s in settings_of(robot) if s.node in session.tapes],
    )
    built = {
        s: round(v * s.scale) for s, v in zip(settings, client.read(settings).values(), strict=True)
    }
    client.write({setting: value + 1 for setting, value in built.items()})
    stores = FlashReader(connection).stores(session.tapes, 0)
    for node, tape in session.tapes.items():
        earlier = [n for s, v in built.items() if s.node == node for n in (s.key, s.motor, v + 2)]
        board = Board(tmp_path / str(node), robot, node, stored=moved(earlier, node, robot))
        outputs = board.play(tape)
        assert outputs.has_played(tape), outputs.printed
        assert Store(FileFlash(board.folder), 0).items == stores[node].items
        assert len(stores[node].items) == 2 * len(earlier) > 190
