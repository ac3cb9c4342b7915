"""The build ships this as `loading.py` where MicroPython runs no machine code.

Only virtual boards on some computers need it: a real board is too slow to interpret the tick.
"""

from .programs import make_program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def load_objects(root: str, name: str, settings: "dict[str, Any]") -> "Any":
    return make_program(name, settings["board"], settings["motors"], settings["hardware"])


def interrupt_handler(
    owner: object, method: str, on_error: "Callable[[BaseException], None]"
) -> "Callable[[object], None]":
    def handler(_source: object) -> None:
        try:
            getattr(owner, method)()
        except BaseException as error:
            on_error(error)

    return handler
