"""The robot's signals out of many payloads at once, as cantools gives them one at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eelbot.protocol.schema import Frame

from .candump import Frames

Payloads = NDArray[np.uint8]  # a row for each frame
Values = NDArray[Any]


@dataclass(frozen=True)
class Field:
    """Where a little-endian signal of up to 56 bits lies in its payload, and how it scales."""

    name: str
    start: int
    bits: int
    is_signed: bool = False
    scale: float = 1
    unit: str = ""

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
