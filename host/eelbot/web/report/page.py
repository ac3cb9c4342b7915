"""Puts the template, the scripts, plotly.js and the data into one file."""

import base64
import functools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import jinja2

from eelbot.common.output import replace_whole
from eelbot.logs.trace import Trace, most_needed
from eelbot.model.robot import Robot

from . import figures
from .offline import plotly_js
from .packing import packed_series
from .problems import describe_problems
from .sampling import thinned

_ASSETS = Path(__file__).with_name("assets")
_MOST_EVENTS = 1000  # a piloted dive can hold a command for every frame


def write_report(
    path: Path, title: str, robot: Robot, trace: Trace, summary: Mapping[str, Any]
) -> None:
    """Write the page. It appears whole or not at all, even if the writing is interrupted."""
    replace_whole(path, report_parts(title, robot, trace, summary))


def report_parts(
    title: str, robot: Robot, trace: Trace, summary: Mapping[str, Any]
) -> Iterator[bytes]:
    """The page in pieces. The megabytes bypass the template, which would hold several copies."""
    trace = thinned(trace)
    before, body_end, after = _render(title, robot, trace, summary).rpartition(b"</body>")
    yield before
    yield from packed_series(trace)
    yield from (b"<script>", plotly_js(), b"</script>\n", body_end, after)


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["fixed"] = figures.fixed
    return environment.get_template("report.html")


def _render(title: str, robot: Robot, trace: Trace, summary: Mapping[str, Any]) -> bytes:
    headline = figures.rebuilt_figures if figures.is_rebuilt(summary) else figures.headline_figures
    page = _template().render(
        title=title,
        robot=robot,
        length_m=robot.head.length_m
        + robot.vertebrae * robot.vertebra.length_m
        + robot.tail.length_m,
        dimensions=robot.model_dump(include={"vertebrae", "vertebra", "head", "tail", "fins"}),
        summary=summary,
        is_rebuilt=figures.is_rebuilt(summary),
        gait=figures.gait_settings(summary),
        problems=list(describe_problems(summary)),
        verdicts=figures.verdicts(summary),
        figures=headline(summary),
        expectations=figures.expectations(summary),
        events=most_needed(trace.events, _MOST_EVENTS),
        event_count=len(trace.events),
        period_s=float(trace.t_s[1] - trace.t_s[0]) if len(trace.t_s) > 1 else None,
        styles="\n".join(css.read_text("utf-8") for css in sorted(_ASSETS.glob("style/*.css"))),
        import_map={"imports": _modules()},
    )
    return page.encode(errors="replace")  # a title may be a file name that is not valid Unicode


def _modules() -> dict[str, str]:
    """Each script as a data URL, so that ordinary ES modules import each other inside one file."""
    modules = {}
    for script in sorted(_ASSETS.glob("*/*.js")):
        name = script.relative_to(_ASSETS).as_posix()
        source = script.read_bytes() + f"//# sourceURL={name}\n".encode()
        modules[name] = f"data:text/javascript;base64,{base64.b64encode(source).decode()}"
    return modules
