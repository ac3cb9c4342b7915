"""Describe a summary's faults, warnings and refusals in words, for the report and the terminal."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

_LABELS = {"fault": "fault", "warning": "warning", "gap": "unheard"}


class ProblemText(NamedTuple):
    label: str  # fault, warning, unheard or refused
    t_s: float
    title: str
    when: str
    cause: str
    remedy: str
    related: list["ProblemText"]


def describe_problems(summary: Mapping[str, Any]) -> Iterator[ProblemText]:
    """The most urgent first, and then the refusals."""
    yield from map(_describe, summary.get("problems") or ())
    for one in summary.get("refusals") or ():
        title = "{action}: {name} ({source})".format(**one)
        when = f"at {one['t_s']:.2f} s"
        yield ProblemText("refused", one["t_s"], title, when, one["cause"], one["remedy"], [])


def measured_span(summary: Mapping[str, Any]) -> str:
    """The time that the distance covers."""
    duration_s = summary["duration_s"]
    if duration_s - (track_s := summary.get("track_s", duration_s)) > 0.25:
        return f"in the {track_s:.1f} s heard, of {duration_s:.1f} s"
    return f"in {duration_s:g} s"


def _describe(one: Mapping[str, Any]) -> ProblemText:
    place = " ".join(f"{key} {one[key]}" for key in ("vertebra", "motor") if key in one)
    title = f"{one['name']} ({one['source']}{place and ', '}{place})"
    if one["level"] == "gap":
        title = f"{one['source']} not heard"
    when = f"at {one['t_s']:.2f} s"
    if one["count"] > 1:
        when = f"{one['count']} times from {one['t_s']:.2f} s, for {one['for_s']:.2f} s in all"
    elif one["level"] != "fault":
        when = f"from {one['t_s']:.2f} s for {one['for_s']:.2f} s"
    elif not one["is_present"]:
        when += f", until {one['t_s'] + one['for_s']:.2f} s"
    if one.get("began_unheard"):
        when += "; it began earlier, unheard"
    related = [_describe(effect) for effect in one.get("consequences", ())]
    label = _LABELS[one["level"]]
    return ProblemText(label, one["t_s"], title, when, one["cause"], one["remedy"], related)
