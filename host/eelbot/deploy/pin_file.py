"""Load a board's pin file, and check it. A mistake would otherwise show only when a board boots."""

import ast
import builtins
import os
import re
import symtable
from dataclasses import dataclass
from pathlib import Path

from eelbot.common.errors import InputError
from eelbot.common.toml_file import path_from, read_text, unknown
from eelbot.compiler.micropython import ARCHES

from .modules import firmware_sources

PACKAGE = "eelfw.boards.pins"
OWN = "own"  # the module that a pin file of the user's own becomes
_REFERENCE = "nucleo_g474re"  # Every pin file has the names that this one has.
_KINDS = {int: "one whole number, like 20_000", str: 'a pin in quotes, like "B10"'}
_SEVERAL = "several values in brackets"
# A file without CHIP is from release 0.1, whose firmware assumed these values.
_CHIP_DEFAULTS = 'CHIP = "STM32G4"; ARCH = "armv7emsp"; FLASH_PAGE_BYTES = 2048'
_CHIP_NAMES = "CHIP", "ARCH", "FLASH_PAGE_BYTES"  # Only the host reads these.
# Without these a G4's ADC3 is overclocked, and its backup registers are dead. So all G4s get them.
_G4_BITS = (0x4002104C, 1 << 14), (0x50000708, 7 << 18), (0x40021058, 1 << 10)


@dataclass(frozen=True)
class PinFile:
    name: str  # of its module
    text: str
    chip: str
    arch: str
    flash_page_bytes: int

    def board_source(self) -> str:
        """What a board runs: without the names that only the host reads, and with `const`."""
        names = "|".join(_CHIP_NAMES)
        unwanted = rf"(?m)^(from \S+ import const|({names}) = [\w\"]+) *(#.*)?$"
        source = re.sub(unwanted, "", self.text) + "\n"
        given = ast.unparse(_values(self.text)["SET_BITS"])
        if self.chip.startswith("STM32G4") and not all(f"{at}," in given for at, _ in _G4_BITS):
            # MicroPython refuses a plain assignment to a name that was made with `const`.
            source += f"globals()['SET_BITS'] = tuple(SET_BITS) + {_G4_BITS}\n"
        return "from micropython import const\n" * ("const" in self.text) + source


def load_pin_file(pins: str = _REFERENCE, folder: Path = Path()) -> PinFile:
    """`pins` is a shipped board's name, or a path from `folder`. The file is never run."""
    shipped = {
        name.removeprefix(f"{PACKAGE}."): text
        for name, text in firmware_sources().items()
        if name.startswith(f"{PACKAGE}.") and not name.endswith(".__init__")
    }
    if (name := pins.lower()) in shipped:
        return _checked(name, shipped[name], Path(f"{name}.py"), shipped[_REFERENCE])
    if not name.endswith(".py"):
        raise InputError(f"boards.pins: {pins}: {unknown('board', name, shipped)}")
    if not os.path.lexists(path := path_from(folder, pins)):
        advice = "boards.pins names it, so copy it along with the robot file"
        raise InputError(f"{path}: No such file; {advice}")
    text = read_text(path)
    return _checked(OWN, text, path, shipped[_REFERENCE])


def _checked(module: str, text: str, path: Path, reference: str) -> PinFile:
    try:
        compile(text, path.name, "exec")
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}") from None
    _check_names(path, text)
    given = _values(text)
    if "CHIP" not in given:
        given = _values(_CHIP_DEFAULTS) | given
    for name, usual in _values(reference).items():
        if name not in given:
            raise InputError(f"{path}: {name} is missing")
        if wanted := _wanted_instead(name, given[name], usual):
            raise InputError(f"{path}, line {given[name].lineno}: {name} must be {wanted}")
    return PinFile(module, text, *(ast.literal_eval(given[name]) for name in _CHIP_NAMES))


def _wanted_instead(name: str, value: ast.expr, usual: ast.expr) -> str | None:
    """None if the value will do. Those that the host reads must be literals."""
    literal = value.value if isinstance(value, ast.Constant) else None
    if name == "CHIP":
        return None if literal and isinstance(literal, str) else 'a name in quotes, like "STM32G4"'
    if name == "ARCH":
        choices = [arch for arch, processor in ARCHES.items() if not processor.is_virtual]
        return None if literal in choices else " or ".join(f'"{arch}"' for arch in choices)
    is_unknown = _kind(value) is None and name not in _CHIP_NAMES
    return None if is_unknown or _kind(value) == _kind(usual) else _kind(usual)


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
