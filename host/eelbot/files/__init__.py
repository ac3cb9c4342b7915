"""Read the TOML files that users type, and say exactly what is wrong with one."""

from .messages import PlacedError, unknown
from .reading import Source, Table, load, to_toml

__all__ = ["PlacedError", "Source", "Table", "load", "to_toml", "unknown"]
