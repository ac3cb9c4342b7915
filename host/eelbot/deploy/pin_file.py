"""A pin file of the user's own. A slip in it would otherwise show only when a board boots."""

import ast
import builtins
import re
import symtable
from pathlib import Path

from eelbot.common.errors import InputError
from eelbot.common.toml_file import read_text

_KINDS = {int: "one whole number, like 20_000", str: 'a pin in quotes, like "B10"'}
_SEVERAL = "several values in brackets"


def read_pin_file(path: Path, model: str) -> str:
    """It must set every name that `model` does, to the same kind of value. It is never run."""
    text = read_text(path).replace("\N{NO-BREAK SPACE}", " ")
    try:
        compile(text, path.name, "exec")
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}") from None
    _check_names(path, text)
    given = _values(text)
    for name, usual in _values(model).items():
        if name not in given:
            raise InputError(f"{path}: {name} is missing")
        if _kind(given[name]) not in (None, _kind(usual)):
            raise InputError(f"{path}, line {given[name].lineno}: {name} must be {_kind(usual)}")
    return text


def with_const(text: str) -> str:
    """Let the file use MicroPython's `const` anywhere, whether it imports it or not."""
    if "const" not in text:
        return text
    text = re.sub(r"(?m)^from \S+ import const *(#.*)?$", "", text)
    return "from micropython import const\n" + text


def _check_names(path: Path, text: str) -> None:
    """A pin without its quotes, or a title of one word, is valid Python until it runs."""
    symbols = symtable.symtable(text, path.name, "exec").get_symbols()
    unset = {one.get_name() for one in symbols if not one.is_local()} - {"const", *dir(builtins)}
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Name) and node.id in unset:
            cause = f"{node.id} is not defined; put a pin in quotes, and # before a comment"
            raise InputError(f"{path}, line {node.lineno}: {cause}")


def _values(text: str) -> dict[str, ast.expr]:
    assignments = (line for line in ast.parse(text).body if isinstance(line, ast.Assign))
    return {ast.unparse(name): line.value for line in assignments for name in line.targets}


def _kind(value: ast.expr) -> str | None:
    """None for what only running it would tell."""
    if isinstance(value, ast.Constant):
        return _KINDS.get(type(value.value), "another")
    return _SEVERAL if isinstance(value, ast.Tuple | ast.List) else None
