"""A design tool's figures and plots as one page, which opens offline and fits a phone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .report.offline import filled_page

_LAYOUT = {
    "template": "plotly_white",
    "margin": {"l": 10, "r": 10, "t": 44, "b": 10},
    "title": {"font_size": 14, "x": 0, "xref": "paper"},
    "legend": {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom"},
}


@dataclass(frozen=True)
class Section:
    """plotly's figures, side by side as far as the screen has room."""

    title: str
    plots: Sequence[Any]
    height_rem: int = 28
    legend: Mapping[str, str] = field(default_factory=dict)  # colours by name, for all its plots


@dataclass(frozen=True)
class Listing:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


def plot_page(
    title: str,
    facts: Mapping[str, str],
    sections: Sequence[Section],
    remarks: Sequence[str] = (),
    best: Listing | None = None,
    table: Listing | None = None,
) -> bytes:
    """`facts` and `best` stand above the plots; `remarks` and `table` below.

    `table` sorts by any column, and marks each row that has text in its last cell.
    """
    figures = [plot.update_layout(_LAYOUT).to_json() for one in sections for plot in one.plots]
    return filled_page(
        Path(__file__).with_name("page.html"),
        title=title,
        facts=facts,
        best=best,
        sections=sections,
        figures=figures,
        remarks=remarks,
        table=table,
    )
