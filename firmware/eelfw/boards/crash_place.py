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
        return _describe_trap(f"{root}/{program}_places.txt", trap, lines[-1])
    for line in reversed(lines):  # The innermost comes last: File "x.py", line 40, in save
        if line.startswith('  File "'):
            _, path, rest = line.split('"')
            return _in_joined_file(root, path, int(rest.split()[2].strip(","))) + ": " + lines[-1]
    return lines[-1]  # Without heap, MicroPython keeps no traceback.


def _describe_trap(path: str, trap: int, exception: str) -> str:
    """The file has the causes, then the steps from each call that can fail to the next."""
    with open(path, "rb") as file:
        causes: list[str] = file.readline().decode().strip().split(",")
        code = 0
        while steps := file.readline().split():  # One at a time, since the heap may be short.
            trap -= int(steps[0])
            code += int(steps[1]) if trap >= 0 else 0
        number, cause = divmod(code, len(causes))
        place = _find_line(file.read().decode(), number)
    return place + ": " + causes[cause].replace("exception", exception)


def _in_joined_file(root: str, path: str, line: int) -> str:
    """The build joins several interpreted modules into a file, and names it for the last."""
    with open(root + "/places.txt", "rb") as file:
        tables: str = file.read().decode()
    for table in tables.split("\n\n"):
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
