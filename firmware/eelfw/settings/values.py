"""A board's settings: the robot file's, overlaid with the changes that were stored on it."""

from ..board import Flash
from ..frames import REPLY_DONE, REPLY_NOT_STORED, REPLY_OUT_OF_RANGE, REPLY_UNKNOWN, STORE_LOST
from ..viper import const
from .store import Store
from .table import MOTOR_KEYS, OF_A_MOTOR, OF_THE_HEAD, ORDERED

_FIRST_PAGE = const(0)


class Values:
    """Keeps `settings` and `motors` up to date. A place is a key and a motor from 1, or 0."""

    def __init__(
        self, flash: Flash, settings: "dict[str, int]", motors: "list[dict[str, int]]"
    ) -> None:
        self._tables = [settings] + motors  # noqa: RUF005
        self._defaults = [dict(table) for table in self._tables]
        self._store = Store(flash, _FIRST_PAGE)
        self.state = self._store.state
        self._stored: dict[tuple[int, int], int] = {}
        self._staged: dict[tuple[int, int], int] = {}
        items = self._store.items
        for at in range(0, len(items) - 2, 3):
            if self.stage(items[at], items[at + 1], items[at + 2]) != REPLY_DONE:
                self.state = STORE_LOST
        if self.state == STORE_LOST or not self._is_in_order():
            self.state, self._staged = STORE_LOST, {}  # All or nothing.
        self._apply()

    def read(self, key: int, motor: int) -> "int | None":
        row = self._row(key, motor)
        return self._tables[motor][row[0]] if row else None

    def stage(self, key: int, motor: int, value: int) -> int:
        row = self._row(key, motor)
        if not row:
            return REPLY_UNKNOWN
        name, lowest, highest = row
        if name == "current_limit_ma":  # A limit that the ADC cannot see would never act.
            highest = min(highest, self._tables[0]["current_range_ma"])
        if not lowest <= value <= highest:
            return REPLY_OUT_OF_RANGE
        self._staged[key, motor] = value
        return REPLY_DONE

    def stage_defaults(self) -> None:
        self._staged = {}

    def discard(self) -> None:
        self._staged = dict(self._stored)

    def commit(self) -> int:
        if not self._is_in_order():
            return REPLY_OUT_OF_RANGE
        if self._staged != self._stored or self.state == STORE_LOST:
            items: list[int] = []
            for place in sorted(self._staged):
                items += [place[0], place[1], self._staged[place]]
            if not self._store.save(items):
                return REPLY_NOT_STORED
            self.state = self._store.state
            self._apply()
        return REPLY_DONE

    def _row(self, key: int, motor: int) -> "tuple[str, int, int] | None":
        rows, index = (OF_A_MOTOR, key) if motor else (OF_THE_HEAD, key - MOTOR_KEYS)
        if 0 <= motor < len(self._tables) and 0 <= index < len(rows):
            return rows[index] if rows[index][0] in self._tables[motor] else None
        return None

    def _overlaid(self) -> "list[dict[str, int]]":
        tables = [dict(table) for table in self._defaults]
        for (key, motor), value in self._staged.items():
            tables[motor][(OF_A_MOTOR[key] if motor else OF_THE_HEAD[key - MOTOR_KEYS])[0]] = value
        return tables

    def _is_in_order(self) -> bool:
        board = self._overlaid()[0]
        return all(board[low] < board[high] for low, high in ORDERED if low in board)

    def _apply(self) -> None:
        self._stored = dict(self._staged)
        for motor, table in enumerate(self._overlaid()):
            self._tables[motor].update(table)
