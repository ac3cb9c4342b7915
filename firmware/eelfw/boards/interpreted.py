"""Run the tick as interpreted source. It replaces `loading.py` where the build cannot compile.

Only virtual boards on some computers need it: a real board is too slow to interpret the tick.
"""

from .programs import make_program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Runtime:
    def __init__(self, root: str, name: str, settings: "dict[str, Any]") -> None:
        board, motors, hardware = settings["board"], settings["motors"], settings["hardware"]
        self.program = make_program(name, board, motors, hardware)

    def take_trap(self) -> int:
        """There are no traps. An exception's own traceback names its place."""
        return 0

    def guard(self, method: "Callable[[], None]", on_error: "Any") -> "Any":
        def handler(_source: object) -> None:
            try:
                method()
            except BaseException as error:
                on_error(error)

        return handler
