"""On a board, a call that can fail is known by its return address, so it passes no trap code.

Such a site calls a symbol of its own, such as `mp_call#881`. Linking sends that to `mp_call`, and
lists the return address with the code 881. The list stays in flash until a crash needs it.
"""

import itertools
import re
from collections.abc import Iterable
from typing import Any

from llvmlite import ir

MARK = "#"
TRAP, DIVIDE, CALL = TARGETS = "mp_trap", "checked_divide", "mp_call"
_ATTRIBUTES = {TRAP: ("noreturn", "cold"), DIVIDE: ("inaccessiblememonly",), CALL: ()}
_SYMBOL = rf'@"((?:{DIVIDE}|{CALL}){MARK}\d+)"'


def call_site(builder: ir.IRBuilder, name: str, code: int, returns: Any, *arguments: Any) -> Any:
    symbol = f"{name}{MARK}{code}"
    if symbol not in builder.module.globals:
        signature = ir.FunctionType(returns, [one.type for one in arguments])
        function = ir.Function(builder.module, signature, symbol)
        for attribute in ("nounwind", *_ATTRIBUTES[name]):
            function.attributes.add(attribute)
    return builder.call(builder.module.get_global(symbol), arguments, tail="notail")


def with_own_symbols(optimised_ir: str) -> str:
    """Inlining copies a site. LLVM might call the copies' one symbol through a register."""
    declarations = {
        found[1]: found[0] for found in re.finditer(rf"^declare .*{_SYMBOL}.*", optimised_ir, re.M)
    }
    numbers, added = itertools.count(), []

    def renamed(call: re.Match[str]) -> str:
        symbol = f"{call[1]}{MARK}{next(numbers)}"
        added.append(declarations[call[1]].replace(call[1], symbol))
        return call[0].replace(call[1], symbol)

    return "\n".join([re.sub(rf"^  .*{_SYMBOL}", renamed, optimised_ir, flags=re.M), *added])


def codes_by_return(calls: Iterable[tuple[int, str]]) -> dict[int, int]:
    """From each call's return address and symbol."""
    return {address: int(symbol.split(MARK)[1]) for address, symbol in sorted(calls)}
