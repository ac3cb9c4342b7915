import pytest

from support.bench import Bench
from support.virtual import InstrumentedBoard


@pytest.fixture
def board(tmp_path):
    with InstrumentedBoard(tmp_path, speed=20) as board:
        board.wait_for(">>> ")
        yield board


@pytest.fixture(scope="module")
def shared_board(tmp_path_factory):
    with InstrumentedBoard(tmp_path_factory.mktemp("board")) as board:
        board.wait_for(">>> ")
        yield board


@pytest.fixture
def bench(shared_board):
    return Bench(shared_board)
