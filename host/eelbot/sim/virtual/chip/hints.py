"""Names for type annotations, which MicroPython lacks and never evaluates."""

__all__ = ["Any", "Callable"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any
else:
    Any = Callable = None
