"""A simulated run's log as a queue, with every frame just as it was written."""

import numpy as np

from ..logs import FRAME_DTYPE, Frames
from ..logs.reading import Log
from ..logs.records import Records, is_classic_data

_LINE_DTYPE = np.dtype([*FRAME_DTYPE.descr, ("line", "i8")])
_BUSES = {"can0": 1, "can1": 2, "can2": 3}


class Lines:
    """Frames with their `line`. One that the simulator could never have written is on bus 0."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._chunks = log.chunks()
        self._waiting = np.zeros(0, _LINE_DTYPE)

    def peek(self, count: int) -> Frames:
        """Fewer only at the end."""
        while len(self._waiting) < count and (records := next(self._chunks, None)) is not None:
            self._waiting = np.concatenate([self._waiting, self._as_written(records)])
        return self._waiting[:count]

    def drop(self, count: int) -> None:
        self._waiting = self._waiting[count:]

    def close(self) -> None:
        self._chunks.close()

    def _as_written(self, records: Records) -> Frames:
        frames = np.empty(len(records), _LINE_DTYPE)
        for name in ("t_s", "id", "length"):
            frames[name] = records[name]
        frames["data"], frames["line"] = records["data"][:, :8], records["place"]
        # By name: the reader goes by content, but an operator may also speak on bus 2.
        buses = np.array([_BUSES.get(name, 0) for name in self._log.channels])
        frames["bus"] = buses[records["channel"]] * is_classic_data(records)
        return frames
