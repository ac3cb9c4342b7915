"""Choose the fields and methods that interpreted code can reach, and describe them to a board."""

import inspect
from collections.abc import Collection
from types import FunctionType

from eelfw.boards.compiled import ARRAY, BOOL, BYTES, FOREIGN, METHOD, NUMBER, OBJECT

from ..layout import Foreign, Kind, Number, Numbers, Objects, Struct

MOST_ARGUMENTS = 3
_NUMBERS = (int, bool, "int", "bool")


class Members:
    """Every name takes heap on a board, so a member is listed only if its name is in `names`.

    `tables` has a dict for each class, the root's first. `eelfw.boards.compiled` reads them.
    A member is one integer. Its lowest byte is the kind, and the next is its class's place in
    `tables`. The rest is its offset, or for a method its place in `methods`.
    """

    def __init__(self, root: Struct, names: Collection[str]) -> None:
        self.tables: list[dict[str, int]] = []
        self.methods: list[tuple[Struct, str]] = []
        self._names = names
        self._places: dict[Struct, int] = {}
        self._place_of(root)

    def _place_of(self, struct: Struct) -> int:
        if struct not in self._places:
            self._places[struct] = len(self.tables)
            table: dict[str, int] = {}
            self.tables.append(table)
            for field in struct.fields:
                if field.name in self._names and field.kind != Numbers("h"):
                    table[field.name] = field.offset << 16 | self._describe(field.kind)
            for name, method in inspect.getmembers(struct.cls, inspect.isfunction):
                if name in self._names and _takes_numbers(method):
                    table[name] = len(self.methods) << 16 | METHOD
                    self.methods.append((struct, name))
        return self._places[struct]

    def _describe(self, kind: Kind) -> int:
        if isinstance(kind, Number):
            return BOOL if kind.is_bool else NUMBER
        if isinstance(kind, Foreign):
            return FOREIGN
        if isinstance(kind, Numbers):
            return BYTES if kind.typecode == "B" else ARRAY | NUMBER
        if isinstance(kind, Objects):
            return ARRAY | self._describe(kind.item)
        return self._place_of(kind) << 8 | OBJECT


def _takes_numbers(method: FunctionType) -> bool:
    signature = inspect.signature(method)
    parameters = list(signature.parameters.values())[1:]
    return (
        method.__name__ != "__init__"
        and len(parameters) <= MOST_ARGUMENTS
        and all(one.annotation in _NUMBERS and one.default is one.empty for one in parameters)
        and signature.return_annotation in (*_NUMBERS, None, "None")
    )
