"""Change a robot's numbers by their keys, such as "water.friction"."""

import operator
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from eelbot.common.toml_file import Table

from .description import INHERITS, Robot
from .hardware import OneMotor


def number_keys(*kinds: object) -> list[str]:
    """The keys outside the lists of tables that have one of those types."""

    def keys_of(model: type[Table], prefix: str) -> Iterator[str]:
        for name, field in model.model_fields.items():
            if isinstance(field.annotation, type) and issubclass(field.annotation, Table):
                yield from keys_of(field.annotation, f"{prefix}{name}.")
            elif field.annotation in kinds:
                yield prefix + name

    return list(keys_of(Robot, ""))


def number_at(robot: Robot, path: str) -> float:
    value: float = operator.attrgetter(path)(robot)
    return value


def with_number(robot: Robot, path: str, value: float) -> Robot:
    """Also in each entry that has only inherited the old value.

    The result is not checked, nor is any below.
    """
    if "." not in path:
        return robot.model_copy(update={path: value})
    key, before = path.split(".")[1], number_at(robot, path)

    def changed(table: Table) -> Table:
        return table.model_copy(update={key: value}) if getattr(table, key) == before else table

    return _with_each(robot, path, changed)


def scaled(robot: Robot, factors: Mapping[str, float]) -> Robot:
    """With those values multiplied, in every motor or segment too."""
    for path, factor in factors.items():
        robot = _with_each(robot, path, partial(_scaled, key=path.split(".")[1], factor=factor))
    return robot


def with_motor_scaled(robot: Robot, place: tuple[int, int], key: str, factor: float) -> Robot:
    """With that value multiplied in one motor, which gets a `[[motor]]` if it has none."""
    entries = {(one.vertebra, one.motor): one for one in robot.motor}
    own = entries.get(place) or OneMotor.model_construct(
        None, **dict(robot.motors), vertebra=place[0], motor=place[1]
    )
    return robot.model_copy(
        update={"motor": tuple((entries | {place: _scaled(own, key, factor)}).values())}
    )


def _with_each(robot: Robot, path: str, changed: Callable[[Table], Table]) -> Robot:
    """Change that key's table, and the entries that inherit from it."""
    name = path.split(".")[0]
    lists = (entries for entries, of in INHERITS.items() if of == name)
    heirs = {entries: tuple(map(changed, getattr(robot, entries))) for entries in lists}
    return robot.model_copy(update={name: changed(getattr(robot, name)), **heirs})


def _scaled(table: Table, key: str, factor: float) -> Table:
    value = getattr(table, key, None)
    return table if value is None else table.model_copy(update={key: factor * value})
