"""Run a study's simulations on the workers, reusing each result that is already known."""

from collections.abc import Callable, Sequence

from .folder import StudyFolder
from .swim import Row, Swim, measure
from .workers import Workers


class Runner:
    """`show` is told how many runs have been asked for and are done."""

    def __init__(
        self, workers: Workers, folder: StudyFolder | None, show: Callable[[float], None]
    ) -> None:
        self._workers, self._folder, self._show = workers, folder, show
        self._rows: dict[str, Row] = dict(folder.finished) if folder else {}
        self._done = 0

    def rows(self, swims: Sequence[Swim]) -> list[Row]:
        keys = [swim.key for swim in swims]
        by_key = dict(zip(keys, swims, strict=True))  # A search may ask for one gait twice.
        new = [key for key in by_key if key not in self._rows]
        self._count(len(swims) - len(new))
        for at, row in self._workers.finish(measure, [by_key[key] for key in new]):
            self._rows[new[at]] = row
            if self._folder:
                self._folder.add(new[at], row)
            self._count(1)
        return [self._rows[key] for key in keys]

    def _count(self, runs: int) -> None:
        self._done += runs
        self._show(self._done)
