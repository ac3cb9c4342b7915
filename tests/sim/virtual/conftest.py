import pytest

from eelbot.sim.virtual import VirtualBoard
from support.bench import Bench


@pytest.fixture
def board(tmp_path):
    with VirtualBoard(tmp_path, speed=20) as board:
        board.wait_for(">>> ")
        yield board


@pytest.fixture(scope="module")
def shared_board(tmp_path_factory):
    with VirtualBoard(tmp_path_factory.mktemp("board")) as board:
        board.wait_for(">>> ")
        yield board


@pytest.fixture
def bench(shared_board):
    return Bench(shared_board)
