"""Call one method of a board's compiled firmware from the simulator's own compiled loop."""

from typing import Any

from eelbot.compiler.views import address_of

from .compiled import program_for
from .jit import call_entry


class Entry:
    """The method of a view. It takes at most one number."""

    def __init__(self, view: Any, method: str) -> None:
        self.trap = 0  # the code of its last one
        self._program = program_for(view._struct, method)
        self._code = self._program.address(method)
        self._object = address_of(view._words)

    def call(self, number: int) -> bool:
        """False after a trap."""
        self.trap = call_entry(self._code, self._object, number) >> 32
        return self.trap == 0

    def describe_trap(self) -> str:
        return self._program.places.describe(self.trap)
