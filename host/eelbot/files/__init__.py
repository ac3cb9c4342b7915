"""Read the TOML files that users type, and say exactly what is wrong with one."""

from .reading import PlacedError, Source, Table, load, to_toml, validate

__all__ = ["PlacedError", "Source", "Table", "load", "to_toml", "validate"]
