"""The build ships this as `loading.py` where MicroPython runs no machine code.

Only virtual boards on some computers need it: a real board is too slow to interpret the tick.
"""

from .programs import make_program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def load_objects(root: str, name: str, settings: "dict[str, Any]") -> "Any":
    return make_program(name, settings["board"], settings["motors"], settings["hardware"])
