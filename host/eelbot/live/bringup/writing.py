"""A capture as text, as CSV and as a page."""

from pathlib import Path

from eelbot.web.report.offline import filled_page

from .client import explain
from .step_response import StepResponse

_COLUMNS = ("t_s", "setpoint_deg", "position_deg", "current_a")


def headline(capture: StepResponse) -> dict[str, str]:
    figures = capture.figures()
    rise_s, error_deg = figures["rise_time_s"], figures["final_error_deg"]
    return {
        "rise time": "never reached 90 %" if rise_s is None else f"{1000 * rise_s:.1f} ms",
        "overshoot": f"{figures['overshoot_percent']:.1f} %",
        "final error": "none" if error_deg is None else f"{error_deg:.3f} deg",
        "peak current": f"{figures['peak_current_a']:.3f} A",
    }


def as_csv(capture: StepResponse) -> bytes:
    rows = zip(*(getattr(capture, column) for column in _COLUMNS), strict=True)
    lines = [",".join(_COLUMNS), *(",".join(f"{value:.3f}" for value in row) for row in rows)]
    return "\n".join([*lines, ""]).encode()


def as_page(capture: StepResponse, is_simulated: bool) -> bytes:
    return filled_page(
        Path(__file__).with_name("scope.html"),
        capture=capture,
        is_simulated=is_simulated,
        trouble="" if capture.ending == "finished" else explain(capture.ending),
        figures=headline(capture),
        series={column: getattr(capture, column).round(3).tolist() for column in _COLUMNS},
    )
