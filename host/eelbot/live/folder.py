"""The run folder of a live robot."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ..destination import Destination
from ..files import Table
from ..output import writing
from ..robot import Robot
from ..scenario.expect import check_expectations
from .recorder import Recorder


class LiveFolder:
    """`facts` go into the summary. They are written at once too, in case the program is killed."""

    def __init__(
        self, destination: Destination, tables: Mapping[str, Table], facts: Mapping[str, Any]
    ) -> None:
        self.output = destination.create(tables)
        self._title = destination.title
        start_utc = datetime.now(UTC).isoformat(timespec="milliseconds")
        self._facts = {"format": 1, "runtime": "live", "start_utc": start_utc, **facts}
        self._write_summary(self._facts | {"interrupted": True})
        self.recorder = Recorder(self.output.file("can.log"))

    @property
    def path(self) -> Path:
        return self.output.path

    def finish(
        self,
        robot: Robot | None,
        facts: Mapping[str, Any],
        expect: Mapping[str, Any] | None = None,
        end_s: float | None = None,
        is_whole: bool = True,
    ) -> dict[str, Any]:
        """Once the recorder is closed: the summary and the report, from the log up to `end_s`.

        Only a run that is whole, and that can be analysed, replaces an earlier one.
        """
        from ..analysis import analyse
        from ..logs.reading import Log
        from ..report import write_report

        facts = self._facts | {"interrupted": False, **facts}
        self._write_summary(facts)  # in case the log cannot be analysed
        analysis = analyse(Log(self.path), robot, end_s=end_s)
        summary = analysis.summary | facts
        summary["expect"] = results = check_expectations(expect or {}, summary)
        summary["passed"] = not summary["interrupted"] and all(one["met"] for one in results)
        self._write_summary(summary)
        with writing(self.path):
            page = self.output.file("report.html")
            write_report(page, self._title, analysis.robot, analysis.trace, summary)
        self.output.finish(is_whole and not self.recorder.failure)
        return summary

    def _write_summary(self, summary: Mapping[str, Any]) -> None:
        self.output.write({"summary.json": json.dumps(summary, indent=2).encode() + b"\n"})
