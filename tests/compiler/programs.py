"""Seeded random programs in the translator's subset, and a way to load any source as a module."""

import linecache
import random
import types

EDGES = (0, 1, -1, 2, -2, 3, -7, 255, 256, 1000, 32767, -32768, 65536, 46341, 2**31 - 1, -(2**31))
PREAMBLE = """\
from array import array

SCALE = 1000
TABLE = (("y", 7), ("x", 2147483647), ("y", 0))


def twice(value: int, offset: int = 3) -> int:
    return 2 * value + offset


class Part:
    LIMIT = 77

    def __init__(self, value):
        self.value = value

    def add(self, amount: int) -> bool:
        self.value += amount
        return self.value > self.LIMIT


class Subject:
    def __init__(self):
        self.x = 5
        self.y = -9
        self.items = [3, -4, 100, 0]
        self.octets = bytearray(b"\\x01\\x80\\xff\\x00")
        self.shorts = array("h", [-300, 7, 32767, 0])
        self.parts = [Part(n * n - 3) for n in range(4)]
        self.shared = self.parts[2]

    def part(self, index: int) -> Part:
        return self.parts[index] if index else self.shared
"""
_OPERATORS = ("+", "-", "*", "*", "//", "%", "&", "|", "^")
_COMPARISONS = ("<", "<=", "==", "!=", ">", ">=")


def load(source, name, tree=None, **names):
    """`tree` is a changed syntax tree of the source, to run in its place."""
    module, path = types.ModuleType(name), f"<{name}>.py"
    linecache.cache[path] = len(source), None, source.splitlines(keepends=True), path
    vars(module).update(names)
    exec(compile(tree or source, path, "exec"), vars(module))
    return module


def random_number(rng):
    bits = rng.choice((2, 4, 4, 8, 8, 12, 16, 24, 31))
    return rng.choice(EDGES) if rng.random() < 0.15 else rng.randrange(-(1 << bits), 1 << bits)


class Writer:
    """Writes the class `Subject`, with methods `m0`, `m1` and so on that take three numbers."""

    def __init__(self, seed):
        self._rng = random.Random(seed)
        self._names = []
        self._loops = 0

    def program(self, methods):
        lines = []
        for number in range(methods):
            self._names = ["a", "b", "c"]
            body = [*self._block(2, in_loop=False), f"return {self._expression(3)}"]
            lines += ["", f"def m{number}(self, a: int, b: int, c: int) -> int:", *_indented(body)]
        return PREAMBLE + "\n".join(_indented(lines)) + "\n"

    def _block(self, depth, in_loop):
        outer = list(self._names)
        count = self._rng.randint(1, 3)
        lines = [line for _ in range(count) for line in self._statement(depth, in_loop)]
        self._names = outer
        return lines

    def _statement(self, depth, in_loop):
        rng, value = self._rng, self._expression(2)
        kind = rng.randrange(9 if depth else 5)
        if kind == 0:
            self._names.append(name := f"v{len(self._names)}")
            return [f"{name} = {value}"]
        if kind == 1 and rng.random() < 0.2:
            return [f"setattr(self, TABLE[{self._place()} % 4][0], {value})"]
        if kind == 1:
            return [f"{self._place()} = {value}"]
        if kind == 2:
            return [f"{self._place()} {rng.choice(_OPERATORS)}= {value}"]
        if kind == 3:
            first, second = self._place(), self._place()
            if first == second:  # CPython before 3.11.4 keeps the wrong value of `a, a = x, y`.
                second = "self.y" if first == "self.x" else "self.x"
            return [f"{first}, {second} = {value}, {self._expression(1)}"]
        if kind == 4:
            exits = ["break", "continue"] * in_loop + [f"return {self._expression(1)}"]
            return [f"if {self._condition(1)}:", f"    {rng.choice(exits)}"]
        if kind <= 6:
            lines = [f"if {self._condition(2)}:", *_indented(self._block(depth - 1, in_loop))]
            otherwise = rng.choice(["else:", f"elif {value}:"])
            return [*lines, otherwise, *_indented(self._block(depth - 1, in_loop))]
        return self._loop(depth)

    def _loop(self, depth):
        rng, count = self._rng, f"{self._expression(1)} % 7"
        self._loops += 1
        name, item = f"i{self._loops}", f"item{self._loops}"
        head = rng.choice(
            [
                [f"for {name} in range({count}):"],
                [f"for {name} in range({count}, -4, {rng.choice((-1, -2, -3))}):"],
                [f"for {name} in range(-3, {count}, 2):"],
                [f"for {name} in self.{rng.choice(('items', 'octets', 'shorts'))}:"],
                [f"for {name}, {item} in enumerate(self.parts):", f"    {item}.value ^= {name}"],
                [f"{item} = {count}", f"while {item} > 0:", f"    {name} = {item} = {item} - 1"],
            ]
        )
        self._names.append(name)
        body = self._block(depth - 1, in_loop=True)
        self._names.pop()
        return [*head, *_indented(body)]

    def _place(self):
        rng = self._rng
        index = rng.choice([str(rng.randrange(4))] * 5 + [f"{rng.choice(self._names)} % 5"])
        arrays = [f"self.{name}[{index}]" for name in ("items", "items", "octets", "shorts")]
        parts = ["self.shared.value", f"self.part({index}).value"]
        return rng.choice([*self._names, "self.x", "self.y", *arrays, *parts])

    def _condition(self, depth):
        rng = self._rng
        a, b, c = (self._expression(depth - 1) for _ in range(3))
        first, second = rng.choice(_COMPARISONS), rng.choice(_COMPARISONS)
        self._loops += 1
        search, each = rng.choice(("any", "all")), f"each{self._loops}"
        return rng.choice(
            [
                f"{a} {first} {b}",
                f"{a} {first} {b} {second} {c}",
                f"{a} {rng.choice(('in', 'not in'))} ({b}, 0, {c})",
                f"not {a} {first} {b}",
                f"{a} {first} {b} {rng.choice(('and', 'or'))} self.shared.add({c})",
                f"{search}({each}.value {first} {a} for {each} in self.parts)",
            ]
        )

    def _expression(self, depth):
        """An operation always has a variable in it, since one on constants is worked out early."""
        rng = self._rng
        if depth <= 0 or rng.random() < 0.1:
            return self._place()
        a, c = self._expression(depth - 1), self._expression(depth - 1)
        b = rng.choice([self._expression(depth - 1), f"({random_number(rng)})", "SCALE"])
        shift = rng.choice([str(rng.randrange(40)), str(rng.randrange(8)), f"({c} % 40 - 1)"])
        operations = [f"({a} {operator} {b})" for operator in _OPERATORS]
        return rng.choice(
            [
                *operations,
                f"({b} - {a})",
                f"({a} * {b} // {c})",
                f"({a} * {b} % {c})",
                f"({a} * {b} >> {shift})",
                f"({a} << {shift})",
                f"({rng.choice('-~+')}{a})",
                f"{rng.choice(('abs', 'int', 'bool', 'twice'))}({a})",
                f"{rng.choice(('min', 'max'))}({a}, {b}, {c})",
                f"twice({a}, offset={b})",
                f"(getattr(self, TABLE[{a} % 4][0]) ^ TABLE[{c} % len(TABLE)][1])",
                f"({a} {rng.choice(('and', 'or'))} {b})",
                f"({a} if {self._condition(depth - 1)} else {b})" if depth > 1 else a,
                f"({self._condition(depth)})" if depth == 1 else f"(len(self.parts) + {a})",
            ]
        )


def _indented(lines):
    return [f"    {line}" if line else line for line in lines]
