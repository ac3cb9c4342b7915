"""Error messages for a TOML file, which name the file, the line, the key and the cause."""

import difflib
import re
from collections.abc import Iterable

from pydantic_core import ErrorDetails

Place = tuple[str | int, ...]

_HEADER = re.compile(r"\s*\[(\[?)\s*([\w.]+)\s*\]")
_KEY = re.compile(r"""\s*["']?([\w.-]+)["']?\s*=""")
_CAUSES = {
    "greater_than": "must be more than {gt:g}",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than": "must be less than {lt:g}",
    "less_than_equal": "must be at most {le:g}",
    "finite_number": "must be a finite number",
    "float_parsing": "must be a number",
    "float_type": "must be a number",
    "int_from_float": "must be a whole number",
    "int_parsing": "must be a whole number",
    "int_type": "must be a whole number",
    "literal_error": "must be {expected}",
    "string_too_short": "must be at least {min_length} character long",
    "string_type": "must be text in quotes",
}
BACKSLASH = "a backslash in double quotes is an escape; use single quotes, or /"
# What a line that is not TOML most likely has wrong with it. The first match is reported.
_COMMON_MISTAKES = (
    (r"[\u200b-\u200f\u2060\ufeff]", "it holds an invisible character; type it again"),
    (r"^[^=\[][^=]*$", "write key = value, or start a comment with #"),
    (r'=\s*"[^"]*\\', BACKSLASH),
    (r"[\u2018-\u201e\xab\xbb]", 'put words in straight quotes, like "arm"'),
    (r"[\u2010-\u2015\u2212]\d", "write the minus sign as a plain -"),
    (r"=\s*([-+]?\d+|\[.*;.*\d),\d", "write decimals with a point"),
    (r"=\s*[-+]?\.\d", "write a digit before the point"),
    (r"=\s*[-+]?\d+\.$", "write a digit after the point"),
    (r"=\s*[-+]?0\d+(\.\d+)?$", "leave out the leading zero"),
    (r"=[^\"']*(;|\s//)", "start a comment with #"),
    (r"=\s*[-+]?\d[\d.]*\s*[^\d\s.,:_+-]", "write the number alone; the key names its unit"),
    (r"=\s*(True|False|TRUE|FALSE)$", "write true and false in lower case"),
    (r"=\s*(?!(true|false)$)([^\W\d]|[./\\~])", 'put words in straight quotes, like "arm"'),
    (r"=$", "give it a value, or remove the line"),
)


class PlacedError(ValueError):
    """Raised by a table's validator to blame one of the keys below it."""

    def __init__(self, place: Place, cause: str) -> None:
        super().__init__(cause)
        self.place = place


def unknown(what: str, word: str, known: Iterable[str]) -> str:
    return f"unknown {what}; {hint(word, known)}"


def hint(word: str, known: Iterable[str]) -> str:
    """Suggest the nearest known word, or list them all."""
    known = list(known)
    # A forgotten unit is the commonest slip, and leaves too little for a fuzzy match.
    near = [name for name in known if name.startswith(f"{word}_")]
    near = near or difflib.get_close_matches(word, known, n=1)
    return f"did you mean {near[0]}?" if near else f"use {', '.join(known)}"


def describe_error(name: str, text: str, error: ErrorDetails) -> str:
    place, kind, context = error["loc"], error["type"], error.get("ctx", {})
    if kind == "value_error":
        place += getattr(context["error"], "place", ())
        cause = str(context["error"])
    elif kind == "missing":
        cause = "missing"
    elif kind == "tuple_type":
        cause = f"must be a list of tables; head each with [[{place[-1]}]]"
    elif kind in ("model_type", "dict_type"):
        cause = f"must be one table, headed [{place[0]}]"
    else:
        wanted = _CAUSES[kind].format(**context) if kind in _CAUSES else error["msg"]
        cause = f"{wanted}, not {_shorten(repr(error['input']))}"
    line = _find_line(text, place)
    where = f"{name}, line {line}" if line else name
    return f"{where}: {_key_path(place)}: {cause}" if place else f"{where}: {cause}"


def describe_syntax_error(name: str, text: str, error: Exception) -> str:
    found = re.fullmatch(r"(.*) \(at line (\d+), column \d+\)", str(error))
    cause = found[1] if found else str(error).removesuffix(" (at end of document)")
    lines = text.split("\n") if found else text.rstrip().split("\n")
    number = int(found[2]) if found else len(lines)
    line = lines[number - 1].strip()
    code = line.partition(" #")[0].rstrip()
    if re.search("overwrite|twice", cause):
        cause = f"this {'table' if line.startswith('[') else 'key'} is given twice"
    else:
        cause = next(
            (advice for slip, advice in _COMMON_MISTAKES if re.search(slip, code[:200])), cause
        )
    return f"{name}, line {number}: cannot read {_shorten(line)!r}: {cause}"


def _shorten(text: str) -> str:
    return text if len(text) <= 60 else text[:57] + "..."


def _key_path(place: Place) -> str:
    """`at[2].t_s` is the key in the second `[[at]]`."""
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place)
    return _shorten(repr("".join(parts).removeprefix("."))[1:-1])


def _find_line(text: str, place: Place) -> int | None:
    """The line of the key, else of the nearest table around it. tomllib keeps no positions."""
    lines: dict[Place, int] = {}
    table: Place = ()
    seen: dict[str, int] = {}
    for number, line in enumerate(text.lower().split("\n"), 1):
        if header := _HEADER.match(line):
            table = tuple(header[2].split("."))
            lines.setdefault(table, number)
            if header[1]:
                seen[header[2]] = seen.get(header[2], -1) + 1
                table += (seen[header[2]],)
                lines[table] = number
        elif key := _KEY.match(line):
            lines.setdefault((*table, *key[1].split(".")), number)
    place = tuple(part.lower() if isinstance(part, str) else part for part in place)
    return next((lines[place[:n]] for n in range(len(place), 0, -1) if place[:n] in lines), None)
