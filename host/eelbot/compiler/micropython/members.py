"""Choose the fields and methods that interpreted code can reach, and describe them to a board."""

import inspect
from collections.abc import Collection
from types import FunctionType

from eelfw.boards.compiled import (
    ARRAY,
    BOOL,
    BYTES,
    FOREIGN,
    GUARD,
    METHOD,
    NUMBER,
    OBJECT,
    member_key,
)

from ...errors import EelError
from ..layout import Foreign, Kind, Number, Numbers, Objects, Struct

MOST_ARGUMENTS = 3
_NUMBERS = (int, bool, "int", "bool")


class Members:
    """Every name takes heap on a board, so a member is listed only if its name is in `names`.

    `eelfw.boards.compiled` reads `table`. Each member has its key there, and then three bytes:
    its kind; the number of its class, if it is an object; and its word in the owner, or for a
    method its place in `methods`. The root's class has the number 0.
    """

    def __init__(self, root: Struct, names: Collection[str]) -> None:
        self.methods: list[tuple[Struct, str]] = []
        self._names = names
        self._numbers: dict[Struct, int] = {}
        self._rows: list[tuple[str, bytes, bytes]] = []  # a name, its key and what follows that
        self._number_of(root)
        self.table = b"".join(key + rest for _, key, rest in self._rows)
        for index, (name, key, rest) in enumerate(self._rows):
            if self.table.find(key) != index * len(key + rest):
                raise EelError(f"{name} has the same hash as another name; rename it")

    def _number_of(self, struct: Struct) -> int:
        if struct not in self._numbers:
            self._numbers[struct] = len(self._numbers)
            for field in struct.fields:
                if field.name in self._names and field.kind != Numbers("h"):
                    self._add(struct, field.name, self._describe(field.kind), field.offset // 4)
            for name, method in inspect.getmembers(struct.cls, inspect.isfunction):
                if name in self._names and _takes_numbers(method):
                    self._add(struct, name, METHOD, len(self.methods))
                    self.methods.append((struct, name))
        return self._numbers[struct]

    def _add(self, struct: Struct, name: str, kind: int, place: int) -> None:
        full_name = f"{struct.cls.__name__}.{name}"
        if place >= (GUARD if kind == METHOD else 256):
            raise EelError(
                f"{full_name} comes too late in its class for interpreted code to use it"
            )
        key = member_key(self._numbers[struct], name)
        self._rows.append((full_name, key, kind.to_bytes(2, "little") + bytes([place])))

    def _describe(self, kind: Kind) -> int:
        if isinstance(kind, Number):
            return BOOL if kind.is_bool else NUMBER
        if isinstance(kind, Foreign):
            return FOREIGN
        if isinstance(kind, Numbers):
            return BYTES if kind.typecode == "B" else ARRAY | NUMBER
        if isinstance(kind, Objects):
            return ARRAY | self._describe(kind.item)
        return self._number_of(kind) << 8 | OBJECT


def _takes_numbers(method: FunctionType) -> bool:
    signature = inspect.signature(method)
    parameters = list(signature.parameters.values())[1:]
    return (
        method.__name__ != "__init__"
        and len(parameters) <= MOST_ARGUMENTS
        and all(one.annotation in _NUMBERS and one.default is one.empty for one in parameters)
        and signature.return_annotation in (*_NUMBERS, None, "None")
    )
