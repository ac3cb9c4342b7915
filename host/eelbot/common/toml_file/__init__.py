"""Read the TOML files that users type, and say exactly what is wrong with one."""

from .messages import PlacedError, unknown
from .reading import Source, Table, as_source, load, path_from, read_text, to_toml

__all__ = [
    "PlacedError",
    "Source",
    "Table",
    "as_source",
    "load",
    "path_from",
    "read_text",
    "to_toml",
    "unknown",
]
