"""`eelbot.read_log`, which gives a script every signal of a log as arrays."""

import logging
import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .decoding.decoder import Decoder
from .readers.log import Log
from .signals import Values

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class LogSignal:
    """One signal's samples, in the log's order."""

    t_s: NDArray[np.float64]  # as in the log; NaN if it has no times
    values: Values
    unit: str
    bus: str  # the channel, as the log names it


def read_log(
    path: str | os.PathLike[str], dbc: str | os.PathLike[str] | None = None
) -> dict[str, LogSignal]:
    """Each signal of a log or a run folder, by a name such as "HeadWater.depth".

    A message that is on a second channel too gets a second name, such as "HeadWater_can2.depth".
    Damage is passed over, and told to the logger `eelbot`. Somebody else's log needs its `dbc`.
    """
    log = Log(path, needs_times=False)
    decoder = Decoder(log, None if dbc is None else Path(dbc), needs_values=True)
    parts: dict[tuple[str, str, str], list[tuple[Values, Values]]] = defaultdict(list)
    for records, messages in decoder.chunks():
        times_s, channels = records["t_s"].copy(), records["channel"].copy()
        for message in messages:
            for channel, topic in decoder.topics(message, channels):
                for series in message.series:
                    if (is_own := channels[series.rows] == channel).any():
                        key = f"{topic}.{series.name}", series.unit, log.stats.channels[channel]
                        parts[key].append((times_s[series.rows[is_own]], series.values[is_own]))
    for warning in decoder.warnings():
        _log.warning(warning)
    signals = {}
    for name, unit, bus in sorted(parts):
        t_s, values = map(np.concatenate, zip(*parts.pop((name, unit, bus)), strict=True))
        signals[name] = LogSignal(t_s, values, unit, bus)
    return signals
