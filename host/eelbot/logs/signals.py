"""Signals out of many payloads at once, with the values that cantools gives one at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..protocol.schema import Frame
from .candump import Frames

Payloads = NDArray[np.uint8]  # a row for each frame
Values = NDArray[Any]


@dataclass(frozen=True)
class Field:
    """Where a signal lies in its payload, and how it scales. `start` is as in a DBC."""

    name: str
    start: int
    bits: int
    is_signed: bool = False
    scale: float = 1
    offset: float = 0
    unit: str = ""
    is_big_endian: bool = False
    is_float: bool = False

    def values(self, payloads: Payloads) -> Values:
        """Integers if the raw value, the scale and the offset all are; else floats."""
        raw = self._raw(payloads)
        if self.scale == 1 and self.offset == 0:
            return raw
        if self.is_float or self.scale % 1 or self.offset % 1:
            with np.errstate(all="ignore"):  # A float may be infinite, or no number.
                return np.asarray(raw.astype(float) * self.scale + self.offset)
        scale, offset = int(self.scale), int(self.offset)
        if (abs(scale) << self.bits) + abs(offset) >= 1 << 63:
            raw = raw.astype(object)
        return np.asarray(raw * scale + offset)

    def _raw(self, payloads: Payloads) -> Values:
        first, bit = divmod(self.start, 8)
        before = 7 - bit if self.is_big_endian else bit  # other signals' bits in the first byte
        count = (before + self.bits + 7) // 8
        own = payloads[:, first : first + count]
        if self.is_big_endian:
            own, bit = own[:, ::-1], 8 * count - before - self.bits
        if count < 8:
            padded = np.zeros((len(own), 8), np.uint8)
            padded[:, :count] = own
            words = padded.view("<i8")[:, 0]
        else:  # It may not fit a machine word, so Python's integers take over.
            words = np.array([int.from_bytes(row.tobytes(), "little") for row in own], object)
        raw: Values = words >> bit & (1 << self.bits) - 1
        if self.is_float:
            with np.errstate(invalid="ignore"):
                return raw.astype(f"u{self.bits // 8}").view(f"f{self.bits // 8}").astype(float)
        sign = 1 << self.bits - 1
        return (raw ^ sign) - sign if self.is_signed else raw


def fields_of(frame: Frame) -> list[Field]:
    fields, start = [], 0
    for signal in frame.signals:
        fields.append(
            Field(signal.name, start, signal.bits, signal.signed, signal.step, unit=signal.unit)
        )
        start += signal.bits
    return fields


def columns(frames: Frames, frame: Frame, number: int = 0) -> dict[str, Values]:
    """`t_s` and each signal's physical values, for one frame or one member of a family.

    Frames shorter than the definition are left out. A signal whose step is whole gives int64.
    """
    own = frames.take(np.flatnonzero(frames["id"] == frame.ident + number))
    own = own.compress(own["length"] >= frame.length)
    values = {field.name: field.values(own["data"]) for field in fields_of(frame)}
    return {"t_s": own["t_s"].copy(), **values}
