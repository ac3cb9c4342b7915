"""A board has no C library, so the optimiser must not turn stores into a call of one."""

import pytest

from compiler.programs import load
from eelbot.compiler import freeze
from support.targets import Thumb

FIELDS = range(40)
SOURCE = f"""\
class Subject:
    def __init__(self):
        {"; ".join(f"self.n{i} = {i + 1}" for i in FIELDS)}
        self.items, self.others = [1] * 50, [0] * 50

    def clear_fields(self) -> None:
        {" = ".join(f"self.n{i}" for i in FIELDS)} = 0

    def clear_items(self) -> None:
        for i in range(50):
            self.items[i] = 0

    def copy_items(self) -> None:
        for i in range(50):
            self.others[i] = self.items[i]
"""


@pytest.mark.parametrize("method", ["clear_fields", "clear_items", "copy_items"])
def test_stores_in_a_row_need_no_library(method):
    subject = load(SOURCE, "stores").Subject()
    code, state = Thumb(subject, method), bytearray(freeze(subject).data)
    code.call(state, method)
    getattr(subject, method)()
    assert state == freeze(subject).data
