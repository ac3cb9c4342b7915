"""Names each stored setting as the robot file does, and parses words such as NAME=VALUE."""

import fnmatch
import math
from collections.abc import Iterable
from dataclasses import dataclass

from eelbot.common.errors import InputError
from eelbot.common.toml_file import unknown
from eelbot.model.robot import Robot
from eelbot.model.robot.names import motor_name
from eelbot.model.robot.settings import ADJUSTABLE
from eelfw.core.settings_table import MOTOR_KEYS, OF_A_MOTOR, OF_THE_HEAD


@dataclass(frozen=True)
class Setting:
    name: str  # such as v03.q1.kp_v_per_rad, fin.port.current_limit_a or limits.depth_m
    node: int
    key: int
    motor: int  # on that board, from 1; 0 for the board's own
    scale: int
    lowest: int
    highest: int

    def to_raw(self, text: str) -> int:
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not self.lowest <= value * self.scale <= self.highest:
            span = f"{self.lowest / self.scale:g} to {self.highest / self.scale:g}"
            raise InputError(f"{self.name}: must be a number from {span}, not {text!r}")
        return round(value * self.scale)


def settings_of(robot: Robot) -> list[Setting]:
    settings = []
    for key, (name, *span) in enumerate(OF_THE_HEAD, MOTOR_KEYS):
        table, file_key, scale = ADJUSTABLE[name]
        settings.append(Setting(f"{table}.{file_key}", 0, key, 0, scale, *span))
    for node in range(robot.nodes + 1):
        for number, (vertebra, motor) in enumerate(robot.motors_of(node), 1):
            place = motor_name(vertebra, motor)
            for key, (name, *span) in enumerate(OF_A_MOTOR):
                _, file_key, scale = ADJUSTABLE[name]
                settings.append(Setting(f"{place}.{file_key}", node, key, number, scale, *span))
    return settings


def select(settings: list[Setting], pattern: str) -> list[Setting]:
    """Choose by a whole name or by its first or last parts. `*` and `?` work as in a shell."""
    wanted = pattern.strip().lower()
    forms = (wanted, f"{wanted}.*", f"*.{wanted}")
    chosen = [s for s in settings if any(fnmatch.fnmatchcase(s.name, form) for form in forms)]
    if not chosen:
        names = [s.name if "." in wanted else s.name.rpartition(".")[2] for s in settings]
        near = unknown("setting", wanted, dict.fromkeys(names))
        raise InputError(f"{pattern}: {near if len(near) < 80 else 'unknown setting'}")
    return chosen


def parse(robot: Robot, words: Iterable[str]) -> tuple[list[Setting], dict[Setting, int]]:
    """The settings that words like NAME or NAME=VALUE name, and the raw values that they give."""
    known = settings_of(robot)
    named: list[Setting] = []
    changes: dict[Setting, int] = {}
    for word in words:
        pattern, is_change, text = word.partition("=")
        named += (chosen := select(known, pattern))
        changes |= {setting: setting.to_raw(text) for setting in chosen if is_change}
    return list(dict.fromkeys(named)), changes
