"""Format the suite's results as summary.json, as JUnit XML and as a page."""

from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from eelbot.model.robot.names import board_name
from eelbot.web.pages import render
from eelbot.web.plots import Figure, curve, figure

from .results import CheckResult
from .rig import Rig
from .suite import SuiteResult


def as_summary(rig: Rig, version: int, outcome: SuiteResult) -> dict[str, Any]:
    checks = [
        {
            "check": one.check,
            "node": one.node,
            "status": one.status,
            "diagnoses": [diagnosis._asdict() for diagnosis in one.diagnoses],
            "why_not_run": one.why_not_run if one.status == "not run" else None,
            "figures": one.figures,
            "note": one.note or None,
        }
        for one in outcome.results
    ]
    return {
        "format": 1,
        "rig": str(rig.path),
        "virtual": rig.is_virtual,
        "version": f"{version:08x}",
        "passed": outcome.has_passed,
        "interrupted": outcome.is_interrupted,
        "error": outcome.error,
        "motors_off": not outcome.not_off,
        "remarks": outcome.remarks,
        "checks": checks,
    }


def ending(outcome: SuiteResult) -> str:
    """What went wrong with the run as a whole, if anything."""
    boards = " and ".join(map(board_name, outcome.not_off))
    doubt = boards and f"{boards} did not confirm the stop: use the kill switch"
    return "; ".join(filter(None, (outcome.error, doubt)))


def figures_of(result: CheckResult) -> str:
    return ", ".join(f"{name} {value:g}" for name, value in result.figures.items())


def as_junit(rig: Rig, outcome: SuiteResult) -> bytes:
    """A check that did not run is an error, since CI servers take a skip for a pass."""
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name=_printable(f"eel hil {rig.path.name}"))
    for one in outcome.results:
        names = {"classname": one.board, "name": one.check, "time": f"{one.duration_s:.3f}"}
        case = ElementTree.SubElement(suite, "testcase", names)
        if one.diagnoses:
            _add_trouble(case, "failure", one.diagnoses[0].name, one.explanation)
        elif one.why_not_run:
            _add_trouble(case, "error", "not_run", one.explanation)
        ElementTree.SubElement(case, "system-out").text = f"{figures_of(one)}\n{one.note}".strip()
    case = ElementTree.SubElement(suite, "testcase", classname="rig", name="ends with motors off")
    if trouble := ending(outcome):
        _add_trouble(case, "error", "rig", trouble)
    for total, tag in (("tests", "testcase"), ("failures", "*/failure"), ("errors", "*/error")):
        suite.set(total, str(len(suite.findall(tag))))
    ElementTree.indent(root)
    xml: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return xml


def as_page(rig: Rig, version: int, outcome: SuiteResult) -> bytes:
    values = {"rig": rig, "version": version, "outcome": outcome, "ending": ending(outcome)}
    return render("hil/report.html", **values, plots_of=_plots_of, board_name=board_name)


def _plots_of(result: CheckResult) -> Iterator[Figure]:
    for title, unit, lines, event in result.plots:
        plot = figure((curve(xy, name) for name, xy in lines.items()), "s", unit, title=title)
        if event:
            text, t_s = event
            plot.add_vline(t_s, line_dash="dash", line_width=1, annotation_text=text)
        yield plot


def _add_trouble(case: ElementTree.Element, tag: str, kind: str, text: str) -> None:
    lines = [_printable(line) for line in text.splitlines()]
    ElementTree.SubElement(case, tag, type=kind, message=lines[0]).text = "\n".join(lines)


def _printable(text: str) -> str:
    """XML cannot hold a control character."""
    return "".join(filter(str.isprintable, text))
