"""Put interpreted modules one after the other in a single file, line for line.

On a board each module, each import and each constant's name takes heap and flash. So the imports
between the modules are left out, and each integer constant is written as its value.
"""

import ast
import contextlib
from collections.abc import Iterable, Mapping

from ..errors import EelError
from .modules import file_name, firmware_imports, origin_of, parse, running_nodes


class Joined:
    """The roots, and all modules of which they use more than integer constants."""

    def __init__(self, sources: Mapping[str, str], roots: Iterable[str], other_role: str = ""):
        self.text = ""
        self.lines_before: dict[str, int] = {}  # by file name
        self._sources = sources
        self._other_role = other_role
        self._added = set[str]()
        self._definitions: dict[str, tuple[str, str]] = {}  # each name's module, and its meaning
        self._constants: dict[str, dict[str, int]] = {}
        for root in roots:
            self._add(root)

    def without_docstrings(self) -> str:
        """A shorter text, with other line numbers."""
        tree = ast.parse(self.text)
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef):
                node.body = [line for line in node.body if not _is_text(line)] or [ast.Pass()]
        return ast.unparse(tree) + "\n"

    def _add(self, module: str) -> None:
        if module in self._added:
            return
        self._added.add(module)
        tree, constants = parse(self._sources[module]), self._constants_of(module)
        for node in firmware_imports(tree, self._other_role):
            origin = origin_of(module, node)
            for alias in node.names:
                name = alias.asname or alias.name
                if name in constants or f"{origin}.{alias.name}" in self._sources:
                    continue
                if alias.asname or origin not in self._sources:
                    raise EelError(f"{file_name(module)}, line {node.lineno}: cannot import {name}")
                self._add(origin)
        self.lines_before[file_name(module)] = self.text.count("\n")
        self.text += self._rewritten(module, tree, constants)

    def _rewritten(self, module: str, tree: ast.Module, constants: Mapping[str, int]) -> str:
        lines = self._sources[module].encode().splitlines()  # Columns count bytes.
        nodes = list(running_nodes(tree))
        uses = [node for node in nodes if isinstance(node, ast.Name | ast.Attribute)]
        for node in sorted(uses, key=lambda node: -node.col_offset):
            line, span = lines[node.lineno - 1], slice(node.col_offset, node.end_col_offset)
            if (name := ast.unparse(node)) in constants and line[span] == name.encode():
                value = f"({constants[name]})".encode()
                lines[node.lineno - 1] = line[: span.start] + value + line[span.stop :]
        dropped = [one for one in nodes if isinstance(one, ast.ImportFrom) and one.level > 0]
        for statement in (*dropped, *tree.body):
            names = _defined_names(statement)
            if statement in dropped or (names and names.keys() <= constants.keys()):
                first, last = statement.lineno - 1, statement.end_lineno or statement.lineno
                stand_in = b" " * statement.col_offset + b"pass"
                lines[first:last] = [stand_in] + [b""] * (last - first - 1)
            else:
                self._define(module, statement.lineno, names)
        return b"\n".join(lines).decode() + "\n"

    def _define(self, module: str, line: int, names: Mapping[str, str]) -> None:
        for name, meaning in names.items():
            owner, first_meaning = self._definitions.setdefault(name, (module, meaning))
            if owner != module and meaning != first_meaning:
                cause = f"{file_name(owner)} defines {name} too; rename one of them"
                raise EelError(f"{file_name(module)}, line {line}: {cause}")

    def _constants_of(self, module: str) -> dict[str, int]:
        """Its integers with names in capitals, its own and imported ones, as it spells them."""
        if module in self._constants or module not in self._sources:
            return self._constants.get(module, {})
        found = self._constants[module] = {}
        tree = parse(self._sources[module])
        for node in firmware_imports(tree, self._other_role):
            origin = origin_of(module, node)
            for alias in node.names:
                name = alias.asname or alias.name
                inner = self._constants_of(f"{origin}.{alias.name}")
                found |= {f"{name}.{key}": value for key, value in inner.items()}
                if alias.name in self._constants_of(origin):
                    found[name] = self._constants_of(origin)[alias.name]
        for statement in tree.body:
            if isinstance(statement, ast.Assign) and all(
                map(str.isupper, _defined_names(statement))
            ):
                values: dict[str, object] = {}
                with contextlib.suppress(NameError):  # Then only the board can work it out.
                    exec(ast.unparse(statement), dict(found), values)
                if all(isinstance(value, int) for value in values.values()):
                    found |= values  # type: ignore[arg-type]
        return found


def _defined_names(statement: ast.stmt) -> dict[str, str]:
    """Each with its meaning, so that two modules may well import the same thing."""
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name: ast.dump(statement)}
        case ast.ImportFrom(module=origin, names=aliases):
            return {one.asname or one.name: f"{origin}.{one.name}" for one in aliases}
        case ast.Import(names=aliases):
            return {one.asname or one.name: one.name for one in aliases}
        case ast.Assign() | ast.AnnAssign():
            parts = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
            return {one.id: ast.dump(statement) for one in parts if isinstance(one.ctx, ast.Store)}
    return {}


def _is_text(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
