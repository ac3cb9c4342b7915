"""Mutate the safety modules, and fail unless the survivors are exactly those in mutants.toml.

    python tools/mutate.py [drive/guard.py head/roster.py ...]

The operators are cosmic-ray's, which reach module-level constants too, plus the deletion of each
statement and each table row. Its runner starts an interpreter per mutant; this one forks (so not
on Windows), and runs only the module's own tests, on a scratch copy.
"""

import ast
import compileall
import gc
import importlib.util
import os
import re
import shutil
import signal
import sys
import tempfile
import time
import tomllib
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

import pytest
from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator, operator_names

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = "firmware/eelfw"
CORE = f"{PACKAGE}/core"
TIMEOUT_S = 20  # A mutant that never ends counts as killed.
PYTEST = "-x -q --tb=no --assert=plain --noconftest -p no:cacheprovider --import-mode=importlib"

# Of cosmic-ray's eleven replacements for each binary operator, those that a slip could produce.
SLIPS = {
    "Add_Sub",
    "Sub_Add",
    "Mul_Add",
    "Mul_FloorDiv",
    "FloorDiv_Mul",
    "FloorDiv_Mod",
    "Mod_FloorDiv",
    "LShift_RShift",
    "RShift_LShift",
    "BitAnd_BitOr",
    "BitOr_BitAnd",
    "BitXor_BitAnd",
    "BitXor_BitOr",
}
# Each comparison is negated and has its boundary moved; an ordering also becomes an equality.
SLIPS |= {"Eq_NotEq", "NotEq_Eq", "Lt_GtE", "LtE_Gt", "Gt_LtE", "GtE_Lt"}
SLIPS |= {"Lt_LtE", "LtE_Lt", "Gt_GtE", "GtE_Gt", "LtE_Eq", "GtE_Eq"}

Mutant = tuple[int, str, str]  # line number, the change, the module's whole source


def is_wanted(operator: str) -> bool:
    if swap := re.search(r"Replace(?:Binary|Comparison)Operator_(\w+)", operator):
        return swap[1] in SLIPS
    return "Variable" not in operator  # Those need to be given lists of names.


def in_common(old: list[str], new: list[str]) -> int:
    """How many tokens both start with."""
    return sum(1 for _ in takewhile(bool, map(str.__eq__, old, new)))


def describe(before: str, after: str) -> str:
    """One line of code with the change in braces, as in `if a {< => <=} b:`."""
    old, new = (
        re.findall(r"\s*(?:\w+|[<>=!/]+|\S)", " " + line.split("  #")[0].strip())
        for line in (before, after)
    )
    old_words, new_words = ([token.strip() for token in tokens] for tokens in (old, new))
    head = in_common(old_words, new_words)
    tail = in_common(old_words[head:][::-1], new_words[head:][::-1])
    was, now = ("".join(tokens[head : len(tokens) - tail]).strip() for tokens in (old, new))
    gap = " " if "".join(old[head:]).startswith(" ") else ""
    return "".join([*old[:head], f"{gap}{{{was} => {now}}}", *old[len(old) - tail :]]).strip()


def replacements(source: str) -> Iterator[Mutant]:
    nodes, lines = list(ast_nodes(get_ast(source))), source.splitlines()
    for name in filter(is_wanted, operator_names()):
        operator = get_operator(name)()
        count = sum(1 for node in nodes for _ in operator.mutation_positions(node))
        for occurrence in range(count):
            mutated = mutate_code(source, operator, occurrence)
            for number, (old, new) in enumerate(zip(lines, mutated.splitlines(), strict=False), 1):
                if old != new:
                    yield number, describe(old, new), mutated
                    break


def deletions(source: str) -> Iterator[Mutant]:
    lines = source.splitlines()

    def without(node: ast.stmt | ast.expr, filler: str) -> Mutant:
        first, last = node.lineno - 1, node.end_lineno
        rest = [*lines[:first], " " * node.col_offset + filler, *lines[last:]]
        return node.lineno, f"{{{ast.unparse(node)} => }}", "\n".join(rest)

    for node in ast.walk(ast.parse(source)):
        is_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
        if is_call or (isinstance(node, ast.Assign | ast.AugAssign) and node.col_offset):
            yield without(node, "pass")
        elif isinstance(node, ast.Tuple):
            yield from (without(row, "") for row in node.elts if isinstance(row, ast.Tuple))
        elif isinstance(node, ast.Dict):  # Each of its rows must have a line to itself.
            yield from (without(key, "") for key in node.keys if key)


def mutants(source: str) -> dict[str, str]:
    """Sources by a name that outlasts edits elsewhere: the function, then the change."""
    scopes = {
        line: f"{node.name}: "
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.FunctionDef)
        for line in range(node.lineno, node.end_lineno + 1)
    }
    named, seen = {}, Counter()
    for line, change, mutated in sorted([*replacements(source), *deletions(source)]):
        try:
            ast.parse(mutated)
        except SyntaxError:  # such as `a < not b`, which would pass for a kill
            continue
        name = scopes.get(line, "") + change
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} #{seen[name]}"] = mutated
    return named


def tests_of(module: str) -> str:
    """The two modules called safety.py need their folder in the name."""
    name = module.replace("/", "_") if module.endswith("/safety.py") else Path(module).name
    return f"tests/safety/test_{name}"


def warm_up(tests: str) -> None:
    """Run the tests here, so that a fork finds all but the firmware and the tests imported."""
    if pytest.main([*PYTEST.split(), "-q", tests]):
        sys.exit(f"{tests} fails without any mutation.")
    assert Path(sys.modules["eelfw"].__file__).is_relative_to(Path.cwd())
    for name in list(sys.modules):
        if name.split(".")[0] in ("eelfw", "safety", "tests"):
            del sys.modules[name]
    gc.freeze()


def survives(path: Path, source: str, tests: str) -> bool:
    path.write_text(source, "utf-8")
    Path(importlib.util.cache_from_source(path)).unlink(missing_ok=True)
    sys.stdout.flush()
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    try:
        signal.alarm(TIMEOUT_S)
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        os._exit(pytest.main([*PYTEST.split(), tests]))
    finally:
        os._exit(1)


def survivors(module: str) -> tuple[int, list[str]]:
    """How many mutants the module has, and those that its tests miss."""
    path, tests = Path(CORE, module).resolve(), tests_of(module)
    source = path.read_text("utf-8")
    compileall.compile_dir(".", quiet=1)
    warm_up(tests)
    if not survives(path, source, tests):
        sys.exit(f"{tests} fails in a fork without any mutation.")
    named = mutants(source)
    alive = [name for name, mutated in named.items() if survives(path, mutated, tests)]
    path.write_text(source, "utf-8")
    return len(named), alive


def main(chosen: list[str]) -> int:
    started_s = time.monotonic()
    config = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    paths = config["tool"]["coverage"]["report"]["include"]
    modules = [path.removeprefix(f"{CORE}/") for path in paths]
    listed = tomllib.loads((ROOT / "tools/mutants.toml").read_text("utf-8"))
    if unknown := {*chosen, *listed} - {*modules}:
        sys.exit(f"Not a safety module: {', '.join(sorted(unknown))}")

    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    sys.dont_write_bytecode = True
    total = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for folder in (PACKAGE, "tests/safety"):
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(ROOT / folder, Path(scratch, folder), ignore=ignore)
        os.chdir(scratch)
        sys.path[:0] = [str(Path(folder).resolve()) for folder in ("firmware", "tests")]
        for module in chosen or modules:
            count, alive = survivors(module)
            groups = listed.get(module, [])
            explained = [name for group in groups if group["reason"] for name in group["mutants"]]
            unexplained = [name for name in alive if name not in explained]
            stale = [name for name in explained if name not in alive]
            print(f"{module}: {count} mutants, {len(alive)} alive")
            for label, names in (("UNEXPLAINED", unexplained), ("LISTED BUT NOT ALIVE", stale)):
                for name in names:
                    print(f"  {label}  {name}")
            total.update(
                mutants=count,
                killed=count - len(alive),
                explained=len(alive) - len(unexplained),
                unexplained=len(unexplained),
                stale=len(stale),
            )
        os.chdir(ROOT)
    counts = ", ".join(f"{count} {label}" for label, count in total.items())
    print(f"{counts}, in {time.monotonic() - started_s:.0f} s")
    return 1 if total["unexplained"] or total["stale"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
