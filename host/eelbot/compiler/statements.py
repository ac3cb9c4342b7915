"""Translate the statements of a function's body to LLVM IR."""

import ast
from collections.abc import Sequence
from typing import Any

from .arithmetic import INT
from .calls import Calls, Translate
from .emitter import Emitter, ir_type
from .layout import UNREAD, Field, Kind, Number, Numbers, Struct
from .source import ENDLESS
from .values import NUMBER, Dynamic, Static, describe

_ONLY_NUMBERS = "after __init__, only numbers can be assigned"
_MOST_TURNS = 1_000_000  # of a `while`. On a board, the watchdog ends a longer one.
_UNSUPPORTED: dict[type, tuple[str, str]] = {
    ast.Try: ("try", "catch the exception in the interpreted caller"),
    ast.Raise: ("raise", "return a code that the caller checks"),
    ast.Assert: ("assert", "handle the case with an if"),
    ast.Global: ("global", "keep the value in an attribute"),
    ast.Match: ("match", "use if and elif"),
    ast.Import: ("an import in a function", "move it to the top of the module"),
    ast.ImportFrom: ("an import in a function", "move it to the top of the module"),
    ast.FunctionDef: ("a nested function", "move it to the top of the module"),
}


class FunctionBody(Calls):
    """`returns` is the IR type of the function's value, or None. `returned` becomes its kind."""

    def __init__(self, emitter: Emitter, translate: Translate, returns: Any) -> None:
        super().__init__(emitter, translate)
        self.returned: Kind | None = None
        self._returns = returns
        self._loops: list[tuple[Any, Any]] = []  # the blocks for `continue` and `break`
        self._broken: set[Any] = set()  # the ends of loops that have a `break`

    def translate(self, arguments: Sequence[Dynamic]) -> None:
        tree = self.source.tree
        parameters = (*tree.args.posonlyargs, *tree.args.args, *tree.args.kwonlyargs)
        if tree.args.vararg or tree.args.kwarg:
            raise self.source.error(tree, "* or ** in a signature", "name each parameter")
        for parameter, argument in zip(parameters, arguments, strict=True):
            self.bind(parameter.arg, argument, parameter)
        self._visit_body(tree.body)
        if not self._is_terminated():
            if self._returns is not None:
                raise self.source.error(tree, f"{tree.name}", "return a value on every path")
            self.emit.ret()
        self.emit.finish()

    def _visit_body(self, statements: list[ast.stmt]) -> None:
        for node in statements:
            if self._is_terminated():
                return
            translate = getattr(self, f"visit_{type(node).__name__}", None)
            if translate is None and type(node) in _UNSUPPORTED:
                raise self.source.error(node, *_UNSUPPORTED[type(node)])
            if translate is None:
                raise self.unsupported(node, node)
            with self.emit.at_line(node.lineno):
                translate(node)

    def _is_terminated(self) -> bool:
        return bool(self.builder.block.is_terminated)

    def visit_Pass(self, node: ast.Pass) -> None:
        pass

    def visit_Expr(self, node: ast.Expr) -> None:
        self.value(node.value)

    def visit_Return(self, node: ast.Return) -> None:
        result = self.value(node.value) if node.value else Static(None)
        value = None if result == Static(None) else self.as_storable(result, node.value or node)
        given = ir_type(value.kind) if value else None
        if given != self._returns or (value and self.returned not in (None, value.kind)):
            what = f"a return of {describe(value.kind) if value else 'nothing'}"
            raise self.source.error(node, what, "return the annotated type on every path")
        self.returned = value.kind if value else None
        self.emit.ret(value.ir if value else None)

    def visit_Assign(self, node: ast.Assign) -> None:
        match node.targets, node.value:
            case [ast.Tuple(targets)], ast.Tuple(parts) if len(targets) == len(parts):
                values = [self.storable(part) for part in parts]
            case _:
                targets, values = node.targets, [self.storable(node.value)] * len(node.targets)
        for target, value in zip(targets, values, strict=True):
            self._assign(target, value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self._assign(node.target, self.storable(node.value))

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        def updated(old: Dynamic) -> Any:
            new = self.operate(node.op, old, self.value(node.value), node)
            return self.math.narrow(self.as_number(new, node.value))

        target, emit = node.target, self.emit
        if isinstance(target, ast.Name):
            self.bind(target.id, Dynamic(NUMBER, updated(self.dynamic(target))), node)
        elif isinstance(target, ast.Attribute):
            field = self._number_field(owner := self.dynamic(target.value), target)
            emit.write_field(owner, field, updated(emit.read_field(owner, field)))
        else:
            array, index = self._number_item(target)
            emit.write_item(array, index, updated(emit.read_item(array, index)))

    def visit_If(self, node: ast.If) -> None:
        otherwise, end, before = self.emit.block(), self.emit.block(), self.assigned
        self.emit.continue_if(self.truth(node.test), otherwise)
        assigned_by_path = []
        for branch in (node.body, node.orelse):
            self.assigned = set(before)
            self._visit_body(branch)
            if not self._is_terminated():
                assigned_by_path.append(self.assigned)
            self.emit.jump(end)
            self.builder.position_at_end(otherwise if branch is node.body else end)
        if assigned_by_path:
            self.assigned = set.intersection(*assigned_by_path)
        else:
            self.builder.unreachable()

    def visit_While(self, node: ast.While) -> None:
        test, done, before = self.emit.block(), self.emit.block(), set(self.assigned)
        self._start_while(test)
        self.emit.continue_if(self.truth(node.test), done)
        self._visit_loop_body(node, test, done)
        self.emit.jump(test)
        self.builder.position_at_end(done)
        self.assigned = before
        is_endless = isinstance(node.test, ast.Constant) and bool(node.test.value)
        if is_endless and done not in self._broken:
            self.builder.unreachable()

    def visit_For(self, node: ast.For) -> None:
        with self.loop(node.target, node.iter) as (advance, done):
            self._visit_loop_body(node, advance, done)

    def visit_Continue(self, node: ast.Continue) -> None:
        self.builder.branch(self._loops[-1][0])

    def visit_Break(self, node: ast.Break) -> None:
        self._broken.add(self._loops[-1][1])
        self.builder.branch(self._loops[-1][1])

    def _start_while(self, test: Any) -> None:
        """Off a board it counts the turns, since not even Ctrl-C can stop machine code."""
        builder, entry = self.builder, self.builder.block
        builder.branch(test)
        builder.position_at_end(test)
        if not self.emit.on_board:
            turns = self.emit.variable(INT)
            with builder.goto_block(entry):
                builder.store(INT(0), turns)
            builder.store(count := builder.add(builder.load(turns), INT(1)), turns)
            self.emit.trap_if(self.math.compare(">", count, INT(_MOST_TURNS)), ENDLESS)

    def _visit_loop_body(self, node: ast.For | ast.While, advance: Any, done: Any) -> None:
        if node.orelse:
            raise self.source.error(node, "a loop's else", "use a flag, or return early")
        self._loops.append((advance, done))
        self._visit_body(node.body)
        self._loops.pop()

    def _assign(self, target: ast.expr, value: Dynamic) -> None:
        if isinstance(target, ast.Name):
            self.bind(target.id, value, target)
        elif value.kind != NUMBER:
            raise self.source.error(target, f"storing {describe(value.kind)}", _ONLY_NUMBERS)
        elif isinstance(target, ast.Attribute):
            owner = self.dynamic(target.value)
            if not isinstance(owner.kind, Struct) or owner.kind.left_out.get(target.attr) != UNREAD:
                self.emit.write_field(owner, self._number_field(owner, target), value.ir)
        else:
            self.emit.write_item(*self._number_item(target), value.ir)

    def _number_field(self, owner: Dynamic, node: ast.Attribute) -> Field:
        field = owner.kind.field(node.attr) if isinstance(owner.kind, Struct) else None
        if field is None or not isinstance(field.kind, Number):
            instead = "give it a number in __init__ first"
            raise self.source.error(node, f"assigning to {ast.unparse(node)}", instead)
        return field

    def _number_item(self, node: ast.expr) -> tuple[Dynamic, Any]:
        if not isinstance(node, ast.Subscript):
            raise self.unsupported(node, node)
        array = self.dynamic(node.value)
        if not isinstance(array.kind, Numbers):
            raise self.source.error(node, f"assigning to {ast.unparse(node)}", _ONLY_NUMBERS)
        if array.kind.is_tuple:
            raise self.source.error(node, "assigning to a tuple's item", "make it a list")
        return array, self.index(array, node)
