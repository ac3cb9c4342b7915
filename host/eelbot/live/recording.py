"""Records a live robot into a run folder, and afterwards rebuilds its summary from the log."""

import contextlib
import dataclasses
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from eelbot.common.errors import EelError
from eelbot.common.output import writing
from eelbot.common.toml_file import Table
from eelbot.logs.annotations import EVENTS_FILE, event_line
from eelbot.logs.trace import Event
from eelbot.logs.writers.run_folder import Destination
from eelbot.model.robot import Robot
from eelbot.model.scenario.expect import check_expectations
from eelbot.protocol.wire import now_s


class LiveRecording:
    """A run folder being recorded. `facts` go into the summary at once, in case of a kill."""

    def __init__(
        self, destination: Destination, tables: Mapping[str, Table], facts: Mapping[str, Any]
    ) -> None:
        self.output = destination.create(tables)
        self._title = destination.title
        start_utc = datetime.now(UTC).isoformat(timespec="milliseconds")
        self._facts = {"format": 1, "runtime": "live", "start_utc": start_utc, **facts}
        self.output.write_summary(self._facts | {"interrupted": True})
        self.recorder = self.output.start_recorder()
        self._writer = ThreadPoolExecutor(1)  # A stalled disk must not delay the caller.

    @property
    def path(self) -> Path:
        return self.output.path

    def log_s(self) -> float:
        """The time since the log's first frame, by the log's clock."""
        return round(max(now_s() - (self.recorder.first_s or now_s()), 0), 3)

    def add_event(self, kind: str, text: str) -> None:
        """Add something that the host did or saw to events.jsonl, for the timeline."""
        line = event_line(Event(self.log_s(), kind, text))

        def append() -> None:
            with contextlib.suppress(EelError):  # The recorder reports a disk that fails.
                self.output.append(EVENTS_FILE, line)

        try:
            self._writer.submit(append)
        except RuntimeError:  # The main thread has ended, and Python starts no more work.
            append()

    def finish(
        self,
        robot: Robot | None,
        facts: Mapping[str, Any],
        expect: Mapping[str, Any] | None = None,
        end_s: float | None = None,
        is_whole: bool = True,
    ) -> dict[str, Any]:
        """Write the summary and the report from the log. Close the recorder first.

        The figures, `final_state` and the expectations reach to `end_s`, and the rest further.
        Only a run that is whole, and that can be analysed, replaces an earlier one.
        """
        from eelbot.analysis import analyse
        from eelbot.logs.readers.log import Log
        from eelbot.web.report import write_report

        self._writer.shutdown()
        facts = self._facts | {"interrupted": False, **facts}
        self.output.write_summary(facts)  # in case the log cannot be analysed
        analysis = analyse(Log(self.path), robot, end_s=end_s)
        summary = analysis.summary | facts
        summary["expect"] = results = check_expectations(expect or {}, summary)
        whole = analysis.whole.summary()
        summary |= whole | {
            "final_state": summary["final_state"],
            "last_state": whole["final_state"],
        }
        trace = dataclasses.replace(analysis.trace, events=analysis.whole.all_events())
        summary["passed"] = not summary["interrupted"] and all(one["met"] for one in results)
        self.output.write_summary(summary)
        with writing(self.path):
            page = self.output.file("report.html")
            write_report(page, self._title, analysis.robot, trace, summary)
        self.output.finish(is_whole and not self.recorder.failure)
        return summary
