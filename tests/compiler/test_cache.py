"""Machine code comes from the disk only if its file is whole."""

import pytest

from eelbot.common.cache import cached


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-1], lambda data: data.replace(b"old", b"odd")]
)
def test_a_damaged_file_is_made_again(tmp_path, damage):
    assert [cached(tmp_path, 1, lambda word=word: word) for word in ("old", "new")] == ["old"] * 2
    (path,) = tmp_path.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert [cached(tmp_path, 1, lambda word=word: word) for word in ("new", "old")] == ["new"] * 2


def test_a_folder_that_cannot_be_made_costs_only_time(tmp_path):
    (tmp_path / "file").touch()
    assert [cached(tmp_path / "file/cache", 1, lambda n=n: n) for n in (1, 2)] == [1, 2]
