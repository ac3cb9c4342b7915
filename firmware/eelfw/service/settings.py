"""A board's settings: the robot file's, overlaid with the changes that were stored on it.

The store holds a key, a motor and a value twice for each change: with the robot file's value, and
then with the new one. A change counts only while the file has that value, so it ends at the very
instant at which a version with another one boots. Release 0.1 wrote only the second.
"""

from ..core.can.codes import (
    REPLY_DONE,
    REPLY_NOT_STORED,
    REPLY_OUT_OF_RANGE,
    REPLY_UNKNOWN,
    STORE_LOST,
)
from .flash import Flash
from .store import Store
from .table import MOTOR_KEYS, OF_A_MOTOR, OF_THE_HEAD, ORDERED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..core.settings import MotorSettings, Settings

FIRST_SETTINGS_PAGE = 0


def changes_in(items: "list[int]") -> "Iterator[tuple[int, int, int | None, int]]":
    """The key, the motor, the robot file's value if that is known, and the stored value."""
    in_file = None
    for at in range(0, len(items) - 2, 3):
        key, motor, value = items[at : at + 3]
        if items[at + 3 : at + 5] == [key, motor]:
            in_file = value
        else:
            yield key, motor, in_file, value
            in_file = None


class StoredSettings:
    """Keeps the core's `board` and `motors` up to date. `motor` counts from 1; 0 is the board."""

    def __init__(self, flash: Flash, board: "Settings", motors: "list[MotorSettings]") -> None:
        self._owners: list[object] = [board]
        self._owners.extend(motors)
        self._is_head = board.node == 0
        self._current_range_ma = board.current_range_ma
        self._store = Store(flash, FIRST_SETTINGS_PAGE)
        self.state = self._store.state
        # Each is by key and motor. A default is kept once its setting has been changed.
        self._stored: dict[tuple[int, int], int] = {}
        self._staged: dict[tuple[int, int], int] = {}
        self._defaults: dict[tuple[int, int], int] = {}
        for key, motor, in_file, value in changes_in(self._store.items):
            is_in_force = in_file is None or in_file == self.read(key, motor)
            if is_in_force and self.stage(key, motor, value) != REPLY_DONE:
                self.state = STORE_LOST
        if self.state == STORE_LOST or not self._is_in_order():
            self.state, self._staged = STORE_LOST, {}  # All or nothing.
        self._apply()

    def read(self, key: int, motor: int) -> "int | None":
        row = self._row(key, motor)
        return int(getattr(self._owners[motor], row[0])) if row else None

    def stage(self, key: int, motor: int, value: int) -> int:
        row = self._row(key, motor)
        if not row:
            return REPLY_UNKNOWN
        name, lowest, highest = row
        if name == "current_limit_ma":  # A limit that the ADC cannot see would never act.
            highest = min(highest, self._current_range_ma)
        if not lowest <= value <= highest:
            return REPLY_OUT_OF_RANGE
        self._defaults.setdefault((key, motor), getattr(self._owners[motor], name))
        self._staged[key, motor] = value
        return REPLY_DONE

    def stage_defaults(self) -> None:
        self._staged = {}

    def discard(self) -> None:
        self._staged = dict(self._stored)

    def commit(self) -> int:
        if not self._is_in_order():
            return REPLY_OUT_OF_RANGE
        items: list[int] = []
        for place in sorted(self._staged):
            key, motor = place
            items += [key, motor, self._defaults[place], key, motor, self._staged[place]]
        if items != self._store.items or self.state == STORE_LOST:
            if not self._store.save(items):
                return REPLY_NOT_STORED
            self.state = self._store.state
            self._apply()
        return REPLY_DONE

    def _row(self, key: int, motor: int) -> "tuple[str, int, int] | None":
        rows, index = (OF_A_MOTOR, key) if motor else (OF_THE_HEAD, key - MOTOR_KEYS)
        has_owner = 1 <= motor < len(self._owners) if motor else self._is_head
        return rows[index] if has_owner and 0 <= index < len(rows) else None

    def _is_in_order(self) -> bool:
        """Whether the staged values keep each pair of `ORDERED` in its order."""
        values = {}
        for index, row in enumerate(OF_THE_HEAD if self._is_head else ()):
            place = MOTOR_KEYS + index, 0
            default = self._defaults.get(place, getattr(self._owners[0], row[0]))
            values[row[0]] = self._staged.get(place, default)
        for low, high in ORDERED if self._is_head else ():
            if values[low] >= values[high]:
                return False
        return True

    def _apply(self) -> None:
        self._stored = dict(self._staged)
        for (key, motor), default in self._defaults.items():
            name = (OF_A_MOTOR[key] if motor else OF_THE_HEAD[key - MOTOR_KEYS])[0]
            setattr(self._owners[motor], name, self._staged.get((key, motor), default))
