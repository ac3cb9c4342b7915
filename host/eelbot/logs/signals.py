"""Look up the robot's frame definitions by identifier, and decode many payloads at once."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eelbot.protocol.frames import FRAMES, numbers_of
from eelbot.protocol.schema import FrameType, Signal

from .arrays import MAX_STANDARD_ID, Frames

Payloads = NDArray[np.uint8]  # a row for each frame
Values = NDArray[Any]
Columns = dict[str, Values]  # `t_s`, and each signal by name


class Member(NamedTuple):
    """One message: a frame, and in a family the number of its board or vertebra."""

    frame: FrameType
    number: int

    @property
    def name(self) -> str:
        return f"{self.frame.name}{self.number:02d}" if self.frame.each else self.frame.name


MEMBERS = {frame.ident + n: Member(frame, n) for frame in FRAMES for n in numbers_of(frame)}


def by_identifier(
    value_of: Callable[[FrameType], Any], otherwise: Any, dtype: Any = None
) -> Values:
    """A table that an array of standard identifiers can index."""
    values = {frame.ident: value_of(frame) for frame in FRAMES}
    table = np.full(MAX_STANDARD_ID + 1, otherwise, dtype)
    table[list(MEMBERS)] = [values[member.frame.ident] for member in MEMBERS.values()]
    return table


_LENGTHS = by_identifier(lambda frame: frame.length, 255, np.uint8)


def is_decodable(frames: Frames) -> NDArray[np.bool_]:
    """Which frames have a known identifier, and are as long as their definition."""
    return np.asarray(frames["length"] >= _LENGTHS[frames["id"]])


def has_defined_length(frames: Frames) -> NDArray[np.bool_]:
    return np.asarray(frames["length"] == _LENGTHS[frames["id"]])


@dataclass(frozen=True)
class BitField:
    """Where a little-endian signal of up to 56 bits lies in its payload, and how it scales."""

    start: int
    bits: int
    is_signed: bool = False
    scale: float = 1

    @property
    def mask(self) -> int:
        """Its bits, in a payload that is read as one little-endian integer."""
        return (1 << self.bits) - 1 << self.start

    def values(self, payloads: Payloads) -> Values:
        """Integers if the scale is whole; else floats."""
        first, bit = divmod(self.start, 8)
        count = (bit + self.bits + 7) // 8
        padded = np.zeros((len(payloads), 8), np.uint8)
        padded[:, :count] = payloads[:, first : first + count]
        raw: Values = padded.view("<i8")[:, 0] >> bit & (1 << self.bits) - 1
        if self.is_signed:
            sign = 1 << self.bits - 1
            raw = (raw ^ sign) - sign
        if self.scale == 1:
            return raw
        return raw * (self.scale if self.scale % 1 else int(self.scale))


def _lay_out(frame: FrameType) -> dict[str, BitField]:
    starts = itertools.accumulate((signal.bits for signal in frame.signals), initial=0)
    return {
        signal.name: BitField(start, signal.bits, signal.signed, signal.step)
        for signal, start in zip(frame.signals, starts, strict=False)
    }


_FIELDS = {frame.ident: _lay_out(frame) for frame in FRAMES}


def fields_of(frame: FrameType) -> dict[str, BitField]:
    return _FIELDS[frame.ident]


def columns(frames: Frames, frame: FrameType, number: int = 0) -> Columns:
    """`t_s` and each signal's physical values, for one frame or one member of a family.

    Frames shorter than the definition are left out. A signal whose step is whole gives int64.
    """
    own = frames.take(np.flatnonzero(frames["id"] == frame.ident + number))
    own = own.compress(own["length"] >= frame.length)
    values = {name: field.values(own["data"]) for name, field in fields_of(frame).items()}
    return {"t_s": own["t_s"].copy(), **values}


def readable(signal: Signal, value: float) -> float | str:
    """A name from the signal's value table, or a plain number without the noise of scaling."""
    if signal.choices:
        return signal.choices.name_of(int(value))
    return round(float(value), 6) if signal.step % 1 else int(value)


def grouped(keys: Values) -> Iterator[tuple[Any, NDArray[np.intp]]]:
    """Each key with the rows that have it, in order of first appearance."""
    order = keys.argsort(kind="stable")
    ordered = keys[order]
    groups = np.split(order, np.flatnonzero(ordered[1:] != ordered[:-1]) + 1) if len(keys) else []
    for group in sorted(groups, key=lambda group: group[0]):
        yield keys.item(group[0]), group
