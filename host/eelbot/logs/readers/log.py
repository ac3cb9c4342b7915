"""`Log` opens a log file of any format, or a run folder, and reads it as a stream of arrays."""

import os
import stat
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from eelbot.common.errors import InputError
from eelbot.common.output.swap import recover_for_reading

from ..arrays import Frames, Records, robot_frames_of
from ..buses import BusAssigner
from .candump import read_candump
from .formats import BINARY, CANDUMP, format_of
from .stats import ReadStats, UnreadableError
from .stream import LogStream

_PATIENCE = 1000  # malformed lines before the first frame


class Log:
    """A file, or a run folder's can.log. Each pass over it starts `stats` afresh.

    A screen capture may have no times. It is refused if `needs_times`; else they are NaN.
    """

    def __init__(self, path: str | os.PathLike[str], needs_times: bool = True) -> None:
        self.path = Path(path)
        self.on_progress: Callable[[float], None] = lambda share: None  # of each pass, up to 1
        with self._naming_the_file():
            recover_for_reading(self.path if self.path.is_dir() else self.path.parent)
            if self.path.is_dir():
                if not (self.path / "can.log").exists():
                    raise UnreadableError("is a folder with no can.log in it")
                self.path /= "can.log"
            if not stat.S_ISREG(self.path.stat().st_mode):
                raise UnreadableError("is a pipe or a device; save the log to a file first")
            self.format = format_of(self.path)
            self.place_name = "frame" if self.format in BINARY else "line"
            with closing(self.chunks()) as chunks:
                self.first_chunk = next(chunks)
            self.has_times = not np.isnan(self.first_chunk["t_s"][0])
            if needs_times and not self.has_times:
                raise UnreadableError("has no times; capture with candump -L, -ta, -tz or -tA")
        self.stats = ReadStats(self.place_name)

    def run_file(self, name: str) -> Path | None:
        """The file of that name beside the log, if this is a run folder and has one."""
        path = self.path.with_name(name)
        return path if self.path.name in ("can.log", "can.log.gz") and path.exists() else None

    def robot_file(self) -> Path | None:
        return self.run_file("robot.toml")

    def chunks(self) -> Generator[Records, None, None]:
        """Yield every frame in file order, as arrays of `RECORD_DTYPE`. No array is empty."""
        stats = self.stats = ReadStats(self.place_name)
        buses = BusAssigner()
        with self._naming_the_file(), LogStream(self.path) as source:
            for records in self._read(source, stats):
                self.on_progress(source.progress)
                if len(records):
                    stats.frames += len(records)
                    stats.add_error_frames(records["place"][records["is_error"]].tolist())
                    buses.assign(records, stats.channels)
                    yield records
                elif not stats.frames and stats.malformed > _PATIENCE:
                    break
            if not stats.frames:
                why = f"; {stats.damage[0]}" if stats.damage else ""
                raise UnreadableError(f"holds no CAN frames, read as {self.format}{why}")

    def robot_frames(self) -> Iterator[Frames]:
        """Yield only the standard, classic data frames, as non-empty arrays of `FRAME_DTYPE`."""
        return filter(len, map(robot_frames_of, self.chunks()))

    def _read(self, source: LogStream, stats: ReadStats) -> Iterator[Records]:
        if self.format == CANDUMP:
            return read_candump(source, stats)
        from .python_can import read_with_python_can  # python-can is slow to import.

        return read_with_python_can(self.format, source, stats)

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except UnreadableError as error:
            raise InputError(f"{self.path}: {error}") from None
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}") from None
