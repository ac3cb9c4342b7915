"""Decides which stored settings a board keeps when it gets a new robot file, and which it drops."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from eelbot.model.robot import Robot
from eelbot.model.robot.settings import BoardSettings, board_settings
from eelfw.core.settings_table import MOTOR_KEYS, OF_A_MOTOR, OF_THE_HEAD, ORDERED
from eelfw.service.settings import changes_in

from .names import Setting, settings_of

Place = tuple[int, int]  # a setting's key and motor
Outcome = Literal["kept", "kept_unchecked", "replaced", "dropped"]
_WORDS = {
    "kept": "kept      {name} = {value:g} (the file has {file:g})",
    "kept_unchecked": "kept      {name} = {value:g} (the file has {file:g}; what the old "
    "version's file had is unknown)",
    "replaced": "replaced  {name} = {value:g} by the file's new {file:g}",
    "dropped": "dropped   {name} = {value:g}, which does not fit the new file",
}


@dataclass(frozen=True)
class Stored:
    """One stored setting and its outcome, in the robot file's units."""

    name: str
    value: float
    file: float | None  # None if the board has no such setting
    outcome: Outcome

    def __str__(self) -> str:
        return _WORDS[self.outcome].format(**vars(self))


class Review(NamedTuple):
    kept: dict[Setting, int]
    items: list[int]  # those, as the board's store is to hold them
    differing: list[Stored]  # all that differ from the file


def review(items: list[int], node: int, robot: Robot) -> Review:
    """Judge a store's `items`. The firmware already ignores those that the file has replaced."""
    built = board_settings(robot, node)
    in_file, known = values_of(built), {_place(s): s for s in settings_of(robot) if s.node == node}
    values, outcomes = dict[Place, int](), dict[Place, Outcome]()
    for key, motor, was_in_file, value in changes_in(items):
        values[place := (key, motor)] = value
        if place not in known:
            outcomes[place] = "dropped"
        elif was_in_file not in (None, in_file[place]):
            outcomes[place] = "replaced"
        elif not known[place].lowest <= value <= _highest(known[place], built):
            outcomes[place] = "dropped"
        else:
            outcomes[place] = "kept_unchecked" if was_in_file is None else "kept"
    kept = {place: values[place] for place in sorted(values) if outcomes[place].startswith("kept")}
    for place in _out_of_order(in_file | kept) & kept.keys():
        outcomes[place] = "dropped"
        del kept[place]

    def described(place: Place) -> Stored:
        if not (setting := known.get(place)):
            return Stored("key {} of motor {}".format(*place), values[place], None, "dropped")
        value, file = values[place] / setting.scale, in_file[place] / setting.scale
        return Stored(setting.name, value, file, outcomes[place])

    return Review(
        {known[place]: value for place, value in kept.items()},
        _items(
            (*place, in_file[place], value)
            for place, value in kept.items()
            if value != in_file[place]
        ),
        [described(place) for place, value in values.items() if value != in_file.get(place)],
    )


def lacks_file_values(items: list[int]) -> bool:
    return any(in_file is None for _, _, in_file, _ in changes_in(items))


def with_file_values(items: list[int], values: Mapping[Place, int]) -> list[int]:
    """Add the robot file's value to each stored setting that lacks it, as release 0.1's do."""
    return _items(
        (key, motor, values.get((key, motor)) if in_file is None else in_file, value)
        for key, motor, in_file, value in changes_in(items)
    )


def moved(items: list[int], node: int, robot: Robot) -> list[int]:
    """Another node's settings, as if they had been stored on this one."""
    bare = _items((key, motor, None, value) for key, motor, _, value in changes_in(items))
    return with_file_values(bare, values_of(board_settings(robot, node)))


def values_of(built: BoardSettings) -> dict[Place, int]:
    own = {(key, 0): built.board.get(row[0]) for key, row in enumerate(OF_THE_HEAD, MOTOR_KEYS)}
    for motor, its in enumerate(built.motors, 1):
        own |= {(key, motor): its.get(row[0]) for key, row in enumerate(OF_A_MOTOR)}
    return {place: value for place, value in own.items() if value is not None}


def _items(changes: Iterable[tuple[int, int, int | None, int]]) -> list[int]:
    triples = ((key, motor, one) for key, motor, *both in changes for one in both)
    return [
        number for key, motor, one in triples if one is not None for number in (key, motor, one)
    ]


def _place(setting: Setting) -> Place:
    return setting.key, setting.motor


def _highest(setting: Setting, built: BoardSettings) -> int:
    is_limit = setting.name.endswith(".current_limit_a")
    return min(setting.highest, built.board["current_range_ma"]) if is_limit else setting.highest


def _out_of_order(values: Mapping[Place, int]) -> set[Place]:
    places = {row[0]: (key, 0) for key, row in enumerate(OF_THE_HEAD, MOTOR_KEYS)}
    pairs = [(places[low], places[high]) for low, high in ORDERED if places[low] in values]
    return {one for pair in pairs if values[pair[0]] >= values[pair[1]] for one in pair}
