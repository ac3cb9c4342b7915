"""Translate calls: of functions and methods, of a few built-ins, and of MicroPython's objects."""

import ast
import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any

from llvmlite import ir

from .arithmetic import BOOL, INT, Int
from .emitter import Emitter, ir_type
from .expressions import Expressions
from .layout import Foreign, Kind, Number, Struct
from .sites import CALL
from .source import EXCEPTION
from .values import NUMBER, POINTER, Choice, Dynamic, Method, Static, Value, describe

# From a function and the kinds of its arguments to its IR, and the kind that it returns, if any.
Translate = Callable[[FunctionType, tuple[Kind, ...]], tuple[Any, Kind | None] | None]
_BUILT_INS = "abs, all, any, bool, getattr, int, len, max, min and setattr"


class Calls(Expressions):
    """It also emits loops, since `any` and `all` need them as well as the `for` statement."""

    def __init__(self, emitter: Emitter, translate: Translate) -> None:
        super().__init__(emitter)
        self._translate = translate

    def bind(self, name: str, value: Dynamic, node: ast.AST) -> None:
        """Assign to a local variable."""
        if name not in self.variables:
            self.variables[name] = Dynamic(value.kind, self.emit.variable(ir_type(value.kind)))
        if (kind := self.variables[name].kind) != value.kind:
            what = f"{name} as both {describe(kind)} and {describe(value.kind)}"
            raise self.source.error(node, what, "give each its own name")
        self.builder.store(value.ir, self.variables[name].ir)
        self.assigned.add(name)

    @contextmanager
    def loop(self, target: ast.expr, items: ast.expr) -> Iterator[tuple[Any, Any]]:
        """Repeat the code that is emitted inside. Gives the blocks for `continue` and `break`."""
        builder, emit = self.builder, self.emit
        array, counter_name = None, None
        function = self.value(items.func) if isinstance(items, ast.Call) else None
        if isinstance(items, ast.Call) and function == Static(range):
            start, end, step = self._range(items)
        else:
            if isinstance(items, ast.Call) and function == Static(enumerate):
                counter_name, target = self._pair_of(target, items)
                items = items.args[0]
            array = self.dynamic(items)
            self.require_array(array.kind, items)
            start, end, step = INT(0), emit.length(array), 1
        if not isinstance(target, ast.Name):
            raise self.source.error(target, "this loop's variables", "use one name")

        counter, before = emit.variable(INT), set(self.assigned)
        test, advance, done = emit.block(), emit.block(), emit.block()
        builder.store(start, counter)
        builder.branch(test)
        builder.position_at_end(test)
        count = builder.load(counter)
        emit.continue_if(self.math.compare("<" if step > 0 else ">", count, end), done)
        if counter_name:
            self.bind(counter_name, Dynamic(NUMBER, count), target)
        self.bind(
            target.id, emit.read_item(array, count) if array else Dynamic(NUMBER, count), target
        )
        yield advance, done
        emit.jump(advance)
        builder.position_at_end(advance)
        if abs(step) == 1:  # The count is short of the end, so this cannot overflow.
            builder.store(builder.add(count, INT(step), flags=("nsw",)), counter)
        else:
            builder.store(self.math.apply(ast.Add(), count, INT(step)), counter)
        builder.branch(test)
        builder.position_at_end(done)
        self.assigned = before

    def visit_Call(self, node: ast.Call) -> Value:
        callee = self.value(node.func)
        if isinstance(callee, Method):
            return self._call(callee.function, [callee.owner], node)
        if isinstance(callee, Static) and isinstance(callee.value, FunctionType):
            return self._call(callee.value, [], node)
        if node.keywords:
            raise self.source.error(node, "a named argument here", "pass it by position")
        if isinstance(callee, Dynamic) and isinstance(callee.kind, Foreign):
            return self._call_foreign(callee, node)
        if (callee, len(node.args)) in ((Static(getattr), 2), (Static(setattr), 3)):
            return self._named_field(node)
        if isinstance(callee, Static) and (result := self._built_in(callee.value, node)):
            return Dynamic(NUMBER, result)
        instead = f"the built-ins are {_BUILT_INS}; make objects in __init__"
        raise self.source.error(node, f"this call of {ast.unparse(node.func)}", instead)

    def _call(self, function: FunctionType, arguments: list[Dynamic], node: ast.Call) -> Value:
        arguments += [self.storable(argument) for argument in node.args]
        named = {keyword.arg or "**": self.storable(keyword.value) for keyword in node.keywords}
        try:
            bound = inspect.signature(function).bind(*arguments, **named)
        except TypeError as error:
            raise self.source.error(node, "this call", f"check its arguments: {error}") from None
        bound.apply_defaults()
        values = [
            one if isinstance(one, Dynamic) else self.as_dynamic(Static(one), node)
            for one in bound.arguments.values()
        ]
        translated = self._translate(function, tuple(value.kind for value in values))
        if translated is None:
            raise self.source.error(node, "recursion", "write a loop")
        words = [self.math.narrow(one.ir) if one.kind == NUMBER else one.ir for one in values]
        result = self.emit.call(translated[0], words)
        return Dynamic(translated[1], result) if translated[1] else Static(None)

    def _named_field(self, node: ast.Call) -> Value:
        owner, name = self.dynamic(node.args[0]), self.value(node.args[1])
        if not (isinstance(owner.kind, Struct) and isinstance(name, Choice)):
            instead = "give it an object, and a name from a constant tuple"
            raise self.source.error(node, "this call", instead)
        by_name = {one.name: one for one in owner.kind.fields if isinstance(one.kind, Number)}
        for unknown in (option for option in name.options if option not in by_name):
            instead = "give it a number in __init__ first"
            raise self.source.error(node, f"the attribute {unknown!r}", instead)
        value = self.number(node.args[2]) if len(node.args) == 3 else None
        fields = [by_name[option] for option in name.options]
        access = self.emit.access_one_of(owner, fields, name.index, value)
        return Dynamic(NUMBER, access) if value is None else Static(None)

    def _call_foreign(self, callee: Dynamic, node: ast.Call) -> Value:
        objects = [self._to_object(argument) for argument in node.args]
        slots = self.emit.variable(POINTER, len(objects)) if objects else POINTER(ir.Undefined)
        for place, item in enumerate(objects):
            self.builder.store(item, self.builder.gep(slots, [INT(place)], source_etype=POINTER))
        result = self.emit.call_site(CALL, EXCEPTION, POINTER, callee.ir, INT(len(objects)), slots)
        return Dynamic(callee.kind, result)

    def _to_object(self, node: ast.expr) -> Any:
        value = self.dynamic(node)
        if isinstance(value.kind, Foreign):
            return value.ir
        if value.kind != NUMBER:
            what = f"{describe(value.kind)} as an argument for MicroPython"
            raise self.source.error(node, what, "bind a memoryview of it at boot")
        name = "mp_from_bool" if value.ir.type == BOOL else "mp_from_int"
        return self.emit.call_runtime(name, POINTER, self.math.narrow(value.ir))

    def _built_in(self, function: object, node: ast.Call) -> Int | None:
        if function in (min, max) and len(node.args) > 1:
            choose = functools.partial(self.math.choose, "<" if function is min else ">")
            return functools.reduce(choose, [self.number(argument) for argument in node.args])
        if len(node.args) != 1:
            return None
        argument = node.args[0]
        if function in (any, all) and isinstance(argument, ast.GeneratorExp):
            return self._search(argument, stops_at=function is any)
        if function is abs:
            return self.math.absolute(self.number(argument))
        if function is bool:
            return self.truth(argument)
        if function not in (int, len):
            return None
        value = self.value(argument)
        if function is len and isinstance(value, Static) and isinstance(value.value, tuple):
            return INT(len(value.value))
        value = self.as_dynamic(value, argument)
        if isinstance(value.kind, Foreign):
            return self.emit.call_runtime(
                "mp_len" if function is len else "mp_to_int", INT, value.ir
            )
        if function is int:
            return self.math.narrow(self.as_number(value, argument))
        self.require_array(value.kind, argument)
        return self.emit.length(value)

    def _search(self, node: ast.GeneratorExp, stops_at: bool) -> Int:
        """`any` stops at the first true item, and `all` at the first false one."""
        generator = node.generators[0]
        if len(node.generators) > 1 or generator.ifs:
            raise self.source.error(node, "a generator with several clauses", "write a for loop")
        outer_variables, result = dict(self.variables), self.emit.variable(BOOL)
        names = {name.id for name in ast.walk(generator.target) if isinstance(name, ast.Name)}
        if names & self.assigned:
            instead = "give the generator's variable a name of its own"
            raise self.source.error(node, f"two meanings of {min(names & self.assigned)}", instead)
        self.variables = {name: one for name, one in outer_variables.items() if name not in names}
        self.builder.store(BOOL(int(not stops_at)), result)
        with self.loop(generator.target, generator.iter) as (advance, done):
            truth = self.truth(node.elt)
            self.emit.continue_if(truth if stops_at else self.builder.not_(truth), advance)
            self.builder.store(BOOL(int(stops_at)), result)
            self.builder.branch(done)
        self.variables = outer_variables
        return self.builder.load(result)

    def _range(self, node: ast.Call) -> tuple[Int, Int, int]:
        bounds = [self.math.narrow(self.number(argument)) for argument in node.args[:2]]
        step = self.value(node.args[2]) if len(node.args) == 3 else Static(1)
        is_fixed = isinstance(step, Static) and isinstance(step.value, int)
        if not (bounds and isinstance(step, Static) and is_fixed and 0 < abs(step.value) < 1 << 31):
            raise self.source.error(node, "this range", "give it an end, and a constant step")
        return bounds[0] if len(bounds) > 1 else INT(0), bounds[-1], step.value

    def _pair_of(self, target: ast.expr, call: ast.Call) -> tuple[str, ast.expr]:
        match target, call:
            case ast.Tuple([ast.Name(counter), item]), ast.Call(args=[_], keywords=[]):
                return counter, item
        instead = "write `for index, item in enumerate(items)`"
        raise self.source.error(call, "this use of enumerate", instead)
