"""The message definitions that the decoder works from, and the robot's own set of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..arrays import Records
from ..signals import MEMBERS, BitField, Payloads, Values, fields_of

EXTENDED = 1 << 31  # added to the identifier, as in a DBC

Rows = NDArray[np.intp]  # rising
# The payloads that could be decoded; and by signal, those that hold it, with its values.
DecodedRows = tuple[Rows, dict[str, tuple[Rows, Values]]]


@dataclass(frozen=True, eq=False)
class Definition:
    name: str
    length: int
    units: Mapping[str, str]  # by signal
    decode: Callable[[Payloads], DecodedRows]
    fd_lengths: range = range(0)  # of the FD frames that it decodes


Database = dict[int, Definition]  # by `keys_of`


def robot_database() -> Database:
    """The same as dbc/eel.dbc, but it loads at once and decodes whole arrays."""
    database = {}
    for ident, member in MEMBERS.items():
        units = {signal.name: signal.unit for signal in member.frame.signals}
        decode = partial(_decode, fields_of(member.frame))
        database[ident] = Definition(member.name, member.frame.length, units, decode)
    return database


def keys_of(records: Records) -> Values:
    """Each record's key in a `Database`."""
    return np.asarray(records["id"] + np.uint32(EXTENDED) * records["is_extended"])


def _decode(fields: dict[str, BitField], payloads: Payloads) -> DecodedRows:
    rows = np.arange(len(payloads))
    return rows, {name: (rows, one.values(payloads)) for name, one in fields.items()}
