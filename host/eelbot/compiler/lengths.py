"""The arrays that are as long in every object of their class. Most checks of an index then fold."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from .layout import Layout, Numbers, Struct

Lengths = Mapping[tuple[Struct, str], int]  # by field


def fixed_lengths(layouts: Iterable[Layout]) -> Lengths:
    """Code that is compiled with them fits only blocks that have the same.

    Lists of objects are left out, so that robots of any length share their code.
    """
    seen: dict[tuple[Struct, str], set[int]] = defaultdict(set)
    for layout in layouts:
        for owner, kind, _ in layout.placed.values():
            if not isinstance(kind, Struct):
                continue
            for field in kind.fields:
                if isinstance(field.kind, Numbers):
                    seen[kind, field.name].add(len(vars(owner)[field.name]))
    return {field: min(lengths) for field, lengths in seen.items() if len(lengths) == 1}
