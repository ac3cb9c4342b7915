"""A run's report: one HTML file that opens offline."""

from .page import write_report
from .sampling import sample_period_ms
from .trace import Event, Trace

__all__ = ["Event", "Trace", "sample_period_ms", "write_report"]
