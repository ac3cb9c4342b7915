"""Reads and writes the boards' stored settings, zeroes the depth, and reads crash reports."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from eelbot.common.errors import EelError
from eelbot.model.robot import Robot
from eelbot.model.robot.names import board_name
from eelbot.protocol.choices import REPLY, REQUEST
from eelbot.protocol.frames import HEAD_WATER, SETTING_REPLY, SETTING_REQUEST
from eelfw.core.settings_table import IMU_KEY

from ..requests import Connection, Request, RequestProtocol
from .names import Setting, select, settings_of

# With 2 ms between frames, the head can always pass one on.
SETTING_REQUESTS = RequestProtocol(
    SETTING_REQUEST, SETTING_REPLY, ("number", "key", "motor"), wait_s=0.002, retry_s=0.2, tries=10
)
DEPTH_ZERO = "sensors.depth_zero_m"
_LISTEN_S = 1.0
_FEWEST_READINGS = 10
_MOST_SPREAD_M = 0.05  # standard deviation
_CRASH_KEYS, _CRASH_KEY_BYTES = 32, 3
_CAUSES = {
    "unknown": "it does not know this setting; is the robot file the right one?",
    "out_of_range": "out of range: keep current_limit_a within current_range_a, cell_flat_v "
    "below cell_warn_v, and hull_low_kpa below hull_high_kpa",
    "armed": "the robot is armed, still easing or being jogged; disarm it and let it ease",
    "not_stored": "its flash did not keep what was written",
}


class SettingsClient:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._numbers: dict[int, int] = defaultdict(int)

    def read(self, settings: Sequence[Setting]) -> dict[str, float]:
        values = self._ask(*(_about(setting, "read") for setting in settings))
        return {one.name: raw / one.scale for one, raw in zip(settings, values, strict=True)}

    def read_crash(self, node: int) -> str:
        """Where and why that board's firmware crashed; empty if it has no crash stored."""
        text = b""
        for key in range(_CRASH_KEYS):
            (value,) = self._ask(new_request(node, "read_crash", key=key))
            text += value.to_bytes(_CRASH_KEY_BYTES, "little", signed=True)
            if 0 in text:
                break
        # The text comes from a device, and must not be able to command the terminal.
        return "".join(chr(c) if 32 <= c < 127 else "?" for c in text.partition(b"\0")[0])

    def has_imu_calibration(self) -> bool:
        return any(self._ask(new_request(0, "read", key=IMU_KEY)))

    def forget_imu_calibration(self) -> None:
        self._ask(new_request(0, "discard", key=IMU_KEY))

    def surface_reading(self, robot: Robot) -> dict[Setting, int]:
        """The change of setting that makes the present depth zero, averaged over a second."""
        (setting,) = select(settings_of(robot), DEPTH_ZERO)
        zero_m = self.read([setting])[DEPTH_ZERO]
        readings_m = [
            HEAD_WATER.decode(data)["depth"] + zero_m
            for ident, data in self._connection.exchange([], _LISTEN_S)
            if HEAD_WATER.matches(ident, data)
        ]
        if len(readings_m) < _FEWEST_READINGS:
            raise EelError("depth not zeroed: too few readings came; check the link")
        mean_m, spread_m = statistics.fmean(readings_m), statistics.pstdev(readings_m)
        if len(set(readings_m)) == 1:
            raise EelError("depth not zeroed: the reading is frozen; check the sensor")
        if not setting.lowest <= mean_m * setting.scale <= setting.highest:
            cause = f"the sensor reads {mean_m:.2f} m, which no weather or altitude explains"
            raise EelError(f"depth not zeroed: {cause}; bring the head to the surface")
        if spread_m > _MOST_SPREAD_M:
            raise EelError(f"depth not zeroed: it varies by {spread_m:.2f} m; hold the head still")
        return {setting: round(mean_m * setting.scale)}

    def write(self, raw_values: Mapping[Setting, int], to_defaults: Iterable[int] = ()) -> None:
        """Store settings. All are staged first, so that one refused value changes no board.

        The boards in `to_defaults` first go back to the robot file that they were flashed with.
        """
        to_defaults = set(to_defaults)
        nodes = sorted(to_defaults | {setting.node for setting in raw_values})
        self._ask(
            *(new_request(n, "stage_defaults" if n in to_defaults else "discard") for n in nodes),
            *(_about(setting, "stage", value) for setting, value in raw_values.items()),
        )
        for done, node in enumerate(nodes):  # The head first: only it can refuse a set as a whole.
            try:
                self._ask(new_request(node, "commit"))
            except EelError as error:
                changed = f"; boards {nodes[:done]} were changed" if done else ""
                raise EelError(f"{error}{changed}") from None

    def _ask(self, *requests: Request) -> list[int]:
        """Return the value of each reply."""
        for one in requests:
            one.signals["number"] = self._numbers[one.node] = (self._numbers[one.node] + 1) % 64
        for one in SETTING_REQUESTS.ask(self._connection, requests):
            result = REPLY.name_of(one.reply["reply"]) if one.reply else "no answer on bus 2"
            if result != "done":
                board = board_name(one.node)
                place = f"{one.subject} ({board})" if one.subject else board
                raise EelError(f"{place}: {_CAUSES.get(result, result)}")
        return [one.reply["value"] for one in requests]


def new_request(node: int, kind: str, subject: str = "", **signals: int) -> Request:
    blank = {"request": REQUEST.names.index(kind), "key": 0, "motor": 0, "value": 0}
    return Request(node, blank | signals, subject)


def _about(setting: Setting, kind: str, value: int = 0) -> Request:
    node, name = setting.node, setting.name
    return new_request(node, kind, name, key=setting.key, motor=setting.motor, value=value)
