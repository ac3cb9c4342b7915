"""Trace a crash to its file and line, by the tables that the build puts in an image."""

import io
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def describe_crash(root: str, program: str, error: Exception, trap: int) -> str:
    """Such as "core/drive/servo.py:88: overflow", or "service/store.py:40: MemoryError"."""
    text: Any = io.StringIO()
    sys.print_exception(error, text)
    lines: list[str] = text.getvalue().strip().split("\n")
    if trap:
        first_row, table = _read(f"{root}/{program}_places.txt").split("\n", 1)
        causes = first_row.split(",")
        number, cause = divmod(trap, len(causes))
        return _find_line(table, number) + ": " + causes[cause].replace("exception", lines[-1])
    for line in reversed(lines):  # The innermost comes last: File "x.py", line 40, in save
        if line.startswith('  File "'):
            _, path, rest = line.split('"')
            return _in_joined_file(root, path, int(rest.split()[2].strip(","))) + ": " + lines[-1]
    return lines[-1]  # Without heap, MicroPython keeps no traceback.


def _in_joined_file(root: str, path: str, line: int) -> str:
    """The build joins several interpreted modules into a file, and names it for the last."""
    for table in _read(root + "/places.txt").split("\n\n"):
        if table.rstrip().endswith(" " + path):
            return _find_line(table, line)
    return f"{path}:{line}"


def _find_line(table: str, number: int) -> str:
    """Each row of the table has the count of lines before a module, and its name."""
    for row in table.strip().split("\n"):
        lines_before, name = row.split()
        if int(lines_before) < number:
            place = f"{name}:{number - int(lines_before)}"
    return place


def _read(path: str) -> str:
    with open(path, "rb") as file:
        text: str = file.read().decode()
    return text
