"""A run's report: one HTML file that opens offline."""

from .page import write_report
from .sampling import sample_period_ms

__all__ = ["sample_period_ms", "write_report"]
