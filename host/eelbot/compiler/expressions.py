"""Translate expressions. `calls.py` adds calls, and `statements.py` the statements around them."""

import ast
import builtins
import inspect
from collections.abc import Callable, Sequence
from types import FunctionType, ModuleType
from typing import Any

from .arithmetic import BOOL, COMPARISONS, INT, OPERATORS, Int, constant
from .emitter import Emitter
from .layout import Foreign, Kind, Number, Numbers, Objects, Struct
from .values import NUMBER, POINTER, Choice, Dynamic, Method, Static, Value, describe

_NO_ALLOCATION = "make it in __init__, and keep it in an attribute"
_ATTRIBUTES = "an integer, a list of integers, an object or a list of like objects"
_UNSUPPORTED: dict[type, tuple[str, str]] = {
    ast.List: ("a list", _NO_ALLOCATION),
    ast.ListComp: ("a list", _NO_ALLOCATION),
    ast.Tuple: ("a tuple", "use one name for each value"),
    ast.Dict: ("a dict", "use an object with attributes"),
    ast.Slice: ("a slice", "loop over a range of indices"),
    ast.JoinedStr: ("text", "use a numbered constant"),
    ast.GeneratorExp: ("a generator outside any() or all()", "write a for loop"),
    ast.NamedExpr: ("the operator :=", "assign on a line of its own"),
    ast.Div: ("the operator /", "use // on scaled integers"),
    ast.Pow: ("the operator **", "multiply, or shift"),
}


class Expressions:
    def __init__(self, emitter: Emitter) -> None:
        self.source, function = emitter.source, emitter.source.function
        self.emit = emitter
        self.builder = emitter.builder
        self.math = emitter.math
        self.variables: dict[str, Dynamic] = {}  # each one's kind, and its address
        self.assigned: set[str] = set()  # on every path that leads to the current code
        self._local_names = set(function.__code__.co_varnames + function.__code__.co_cellvars)
        self._globals = function.__globals__

    def value(self, node: ast.expr) -> Value:
        translate = getattr(self, f"visit_{type(node).__name__}", None)
        if translate is None:
            raise self.unsupported(node, node)
        with self.emit.at_line(node.lineno):
            result: Value = translate(node)
        return result

    def dynamic(self, node: ast.expr) -> Dynamic:
        return self.as_dynamic(self.value(node), node)

    def number(self, node: ast.expr) -> Int:
        return self.as_number(self.value(node), node)

    def storable(self, node: ast.expr) -> Dynamic:
        return self.as_storable(self.value(node), node)

    def truth(self, node: ast.expr) -> Int:
        if isinstance(node, ast.BoolOp):
            return self.short_circuit(node.values, self.truth, isinstance(node.op, ast.Or))
        value = self.value(node)
        if isinstance(value, Dynamic) and isinstance(value.kind, Foreign):
            return self.math.is_true(self.emit.call_runtime("mp_is_true", INT, value.ir))
        return self.math.is_true(self.as_number(value, node))

    def as_dynamic(self, value: Value, node: ast.AST) -> Dynamic:
        if isinstance(value, Dynamic):
            return value
        if isinstance(value, Choice) and all(map(_is_word, value.options)):
            return Dynamic(NUMBER, self.emit.look_up(value.options, value.index))
        if isinstance(value, Static) and isinstance(value.value, int):
            if not -(1 << 63) <= value.value < 1 << 63:
                raise self.source.error(node, "a number of over 64 bits", "use a coarser unit")
            is_bool = isinstance(value.value, bool)
            return Dynamic(NUMBER, BOOL(int(value.value)) if is_bool else constant(value.value))
        instead = "use an integer, or an array or object that __init__ keeps in an attribute"
        if isinstance(value, Static) and isinstance(value.value, float):
            instead = "use an integer in a finer unit, such as microdegrees"
        raise self.source.error(node, f"{ast.unparse(node)} as a value", instead)

    def as_storable(self, value: Value, node: ast.AST) -> Dynamic:
        """With a number narrowed to 32 bits, as in a variable or an argument."""
        value = self.as_dynamic(value, node)
        return Dynamic(NUMBER, self.math.narrow(value.ir)) if value.kind == NUMBER else value

    def as_number(self, value: Value, node: ast.expr) -> Int:
        value = self.as_dynamic(value, node)
        if not isinstance(value.kind, Number):
            instead = "use int() on it" if isinstance(value.kind, Foreign) else "use a number in it"
            raise self.source.error(node, f"{describe(value.kind)} as a number", instead)
        return value.ir

    def unsupported(self, construct: ast.AST, node: ast.AST) -> Exception:
        fallback = f"`{ast.unparse(node).splitlines()[0]}`", "use integers, if, while and for"
        return self.source.error(node, *_UNSUPPORTED.get(type(construct), fallback))

    def short_circuit(
        self, parts: Sequence[Any], step: Callable[[Any], Int], stops_at: bool
    ) -> Int:
        """Take a step for each part in turn, until a result's truth is `stops_at`. Return that."""
        builder, end, results = self.builder, self.emit.block(), []
        for part in parts:
            result = step(part)
            results.append((result, builder.block))
            if part is not parts[-1]:
                truth = self.math.is_true(result)
                self.emit.continue_if(builder.not_(truth) if stops_at else truth, end)
        builder.branch(end)
        return self._merge(end, results)

    def operate(self, operator: ast.operator, left: Value, right: Value, node: Any) -> Value:
        if isinstance(left, Static) and isinstance(right, Static):
            names = ast.Name("left", ast.Load()), ast.Name("right", ast.Load())
            folded = ast.BinOp(names[0], operator, names[1])
            return self._fold(folded, node, left=left.value, right=right.value)
        if not isinstance(operator, OPERATORS):
            raise self.unsupported(operator, node)
        numbers = self.as_number(left, node), self.as_number(right, node)
        return Dynamic(NUMBER, self.math.apply(operator, *numbers))

    def visit_Constant(self, node: ast.Constant) -> Value:
        return Static(node.value)

    def visit_Name(self, node: ast.Name) -> Value:
        if node.id in self.assigned:
            variable = self.variables[node.id]
            return Dynamic(variable.kind, self.builder.load(variable.ir))
        if node.id in self._local_names:
            instead = "give it a value on every path that leads here"
            raise self.source.error(node, f"{node.id}, which may be unset", instead)
        for names in (self._globals, vars(builtins)):
            if node.id in names:
                return Static(names[node.id])
        raise self.source.error(node, f"the unknown name {node.id}", "define or import it")

    def visit_Attribute(self, node: ast.Attribute) -> Value:
        return self.attribute(self.value(node.value), node)

    def attribute(self, owner: Value, node: ast.Attribute) -> Value:
        instead = f"set it in __init__ to {_ATTRIBUTES}"
        if isinstance(owner, Static) and isinstance(owner.value, ModuleType | type):
            if hasattr(owner.value, node.attr):
                return Static(getattr(owner.value, node.attr))
            instead = "check its spelling"
        elif isinstance(owner, Dynamic) and isinstance(owner.kind, Struct):
            if node.attr.startswith("__"):
                instead = "start its name with one underscore"
            elif what := owner.kind.left_out.get(node.attr):
                what = f"{ast.unparse(node)}, which is {what}"
                raise self.source.error(node, what, f"make it {_ATTRIBUTES}")
            elif field := owner.kind.field(node.attr):
                if isinstance(field.kind, Foreign) and not self.emit.on_board:
                    what = f"{ast.unparse(node)}, which is None"
                    raise self.source.error(node, what, "start it as a number, such as -1")
                return self.emit.read_field(owner, field)
            member = inspect.getattr_static(owner.kind.cls, node.attr, None)
            if isinstance(member, staticmethod):
                return Static(member.__func__)
            if isinstance(member, FunctionType):
                return Method(member, owner)
            if isinstance(member, int | tuple):
                return Static(member)
            if isinstance(member, property | classmethod):
                instead = "make it a plain method"
        elif isinstance(owner, Dynamic) and isinstance(owner.kind, Foreign):
            instead = "bind that method to an attribute of its own at boot"
        elif isinstance(owner, Dynamic):
            instead = "arrays have a fixed length: use indices and len()"
        raise self.source.error(node, ast.unparse(node), instead)

    def visit_Subscript(self, node: ast.Subscript) -> Value:
        whole = self.value(node.value)
        if isinstance(whole, Choice):
            return self._column(whole, node)
        if isinstance(whole, Static) and isinstance(whole.value, tuple):
            count, row = INT(len(whole.value)), self._index_number(node)
            return Choice(whole.value, self.emit.checked_index(count, row))
        array = self.as_dynamic(whole, node.value)
        if isinstance(array.kind, Foreign):
            index = self.math.narrow(self.number(node.slice))
            return Dynamic(array.kind, self.emit.call_runtime("mp_item", POINTER, array.ir, index))
        return self.emit.read_item(array, self.index(array, node))

    def index(self, array: Dynamic, node: ast.Subscript) -> Int:
        self.require_array(array.kind, node)
        number = self._index_number(node)
        return self.emit.checked_index(self.emit.length(array), number)

    def _column(self, rows: Choice, node: ast.Subscript) -> Choice:
        column = self.value(node.slice)
        if not isinstance(column, Static):
            raise self.source.error(node, "a variable column of a table", "use a constant")
        pick = ast.parse("tuple(row[column] for row in rows)", mode="eval").body
        options = self._fold(pick, node, rows=rows.options, column=column.value).value
        return Choice(options, rows.index)

    def _index_number(self, node: ast.Subscript) -> Int:
        index = self.value(node.slice)
        if isinstance(index, Static) and isinstance(index.value, int) and index.value < 0:
            raise self.source.error(node, "a negative index", "count back from len()")
        return self.as_number(index, node.slice)

    def require_array(self, kind: Kind, node: ast.expr) -> None:
        if not isinstance(kind, Numbers | Objects):
            raise self.source.error(node, f"{describe(kind)} as an array", "use a list or array")

    def visit_BinOp(self, node: ast.BinOp) -> Value:
        return self.operate(node.op, self.value(node.left), self.value(node.right), node)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return Dynamic(NUMBER, self.builder.not_(self.truth(node.operand)))
        operand = self.value(node.operand)
        if isinstance(operand, Static):
            return self._fold(
                ast.UnaryOp(node.op, ast.Name("x", ast.Load())), node, x=operand.value
            )
        number = self.as_number(operand, node.operand)
        if isinstance(node.op, ast.UAdd):
            return operand
        operate = self.math.negate if isinstance(node.op, ast.USub) else self.math.invert
        return Dynamic(NUMBER, operate(number))

    def visit_BoolOp(self, node: ast.BoolOp) -> Value:
        def operand(part: ast.expr) -> Int:
            return self.math.narrow(self.number(part))

        is_or = isinstance(node.op, ast.Or)
        return Dynamic(NUMBER, self.short_circuit(node.values, operand, stops_at=is_or))

    def visit_IfExp(self, node: ast.IfExp) -> Value:
        builder, otherwise, end = self.builder, self.emit.block(), self.emit.block()
        self.emit.continue_if(self.truth(node.test), otherwise)
        first, first_end = self.storable(node.body), builder.block
        builder.branch(end)
        builder.position_at_end(otherwise)
        second, second_end = self.storable(node.orelse), builder.block
        builder.branch(end)
        if first.kind != second.kind:
            what = f"a choice between {describe(first.kind)} and {describe(second.kind)}"
            raise self.source.error(node, what, "write an if statement with a branch for each")
        merged = self._merge(end, [(first.ir, first_end), (second.ir, second_end)])
        return Dynamic(first.kind, merged)

    def visit_Compare(self, node: ast.Compare) -> Value:
        if isinstance(node.ops[0], ast.In | ast.NotIn | ast.Is | ast.IsNot) and len(node.ops) == 1:
            is_membership = isinstance(node.ops[0], ast.In | ast.NotIn)
            result = self._is_member(node) if is_membership else self._is_none(node)
            is_negated = isinstance(node.ops[0], ast.NotIn | ast.IsNot)
            return Dynamic(NUMBER, self.builder.not_(result) if is_negated else result)
        operands = [self.number(node.left)]

        def compare(link: tuple[ast.cmpop, ast.expr]) -> Int:
            operator, right = link
            if type(operator) not in COMPARISONS:
                raise self.unsupported(operator, node)
            operands.append(self.number(right))
            return self.math.compare(COMPARISONS[type(operator)], *operands[-2:])

        links = list(zip(node.ops, node.comparators, strict=True))
        return Dynamic(NUMBER, self.short_circuit(links, compare, stops_at=False))

    def _is_member(self, node: ast.Compare) -> Int:
        number, choices = self.number(node.left), node.comparators[0]
        if not isinstance(choices, ast.Tuple):
            raise self.source.error(node, "this `in`", "list the choices, as in `x in (A, B)`")
        found = BOOL(0)
        for choice in choices.elts:
            found = self.builder.or_(found, self.math.compare("==", number, self.number(choice)))
        return found

    def _is_none(self, node: ast.Compare) -> Int:
        value = self.dynamic(node.left)
        if not isinstance(value.kind, Foreign) or self.value(node.comparators[0]) != Static(None):
            instead = "use == on numbers; only a MicroPython object can be None"
            raise self.source.error(node, "this `is`", instead)
        return self.math.is_true(self.emit.call_runtime("mp_is_none", INT, value.ir))

    def _merge(self, end: Any, results: list[tuple[Any, Any]]) -> Any:
        self.builder.position_at_end(end)
        merged = self.builder.phi(results[0][0].type)
        for result, block in results:
            merged.add_incoming(result, block)
        return merged

    def _fold(self, operation: ast.expr, node: ast.expr, **operands: object) -> Static:
        """Let Python work out an operation on constants."""
        code = compile(ast.fix_missing_locations(ast.Expression(operation)), "", "eval")
        try:
            return Static(eval(code, operands))
        except (ArithmeticError, TypeError, ValueError) as error:
            raise self.source.error(node, ast.unparse(node), f"it fails: {error}") from None


def _is_word(value: object) -> bool:
    return isinstance(value, int) and constant(value).type == INT
