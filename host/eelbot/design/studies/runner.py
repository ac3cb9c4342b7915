"""Run a study's simulations on the workers, reusing each result that is already known."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from eelbot.common.toml_file import Table

from .folder import StudyFolder
from .swim import Row, Swim, measure
from .workers import workers


@dataclass
class Runner:
    """`folder` keeps the results, and `show` is told how many runs are done."""

    folder: StudyFolder | None = None
    worker_count: int | None = None
    scheduler: str | None = None
    show: Callable[[float], None] = lambda done: None

    @contextmanager
    def started(self, inputs: Mapping[str, Table]) -> Iterator[None]:
        """Call `rows` inside this. The inputs are written to the folder under their file names."""
        self._rows: dict[str, Row] = dict(self.folder.finished) if self.folder else {}
        self._done = 0
        with workers(self.worker_count, self.scheduler) as self._pool:
            if self.folder:
                self.folder.begin(inputs)
            yield

    def rows(self, swims: Sequence[Swim]) -> list[Row]:
        # By key, since a search may ask for one gait twice.
        new = list({swim.key: swim for swim in swims if swim.key not in self._rows}.values())
        self._count(len(swims) - len(new))
        for at, row in self._pool.finish(measure, new):
            self._rows[new[at].key] = row
            if self.folder:
                self.folder.add(new[at].key, row)
            self._count(1)
        return [self._rows[swim.key] for swim in swims]

    def _count(self, runs: int) -> None:
        self._done += runs
        self.show(self._done)
