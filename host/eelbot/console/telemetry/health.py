"""Describe the robot's faults and warnings as alerts, and give each vertebra a health rating."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from eelbot.logs.timeline import Problem, Timeline
from eelbot.logs.trace import Event
from eelbot.protocol.choices import DRIVE, FAULT
from eelbot.protocol.frames import EFFORT, TRACKING
from eelbot.protocol.schema import Reason
from eelbot.web.pages import plain

from .snapshot import Signals, Snapshot, is_fresh

_ESTOP = Reason(
    "emergency_stop", "Somebody stopped the robot, and its motors are off.", "When safe, clear."
)
_DOING = {
    "off": "Motors off",
    "running": "Driving",
    "easing": "Easing",
    "homing": "Homing",
    "probing": "One motor on, for bring-up",
}
_HOT, _STRAINED = 0.7, 0.5  # the head's own thresholds


def in_plain_words(event: Event) -> Event:
    """A timeline's event, with the protocol's names turned into words."""
    text = _ESTOP.name if event.text == "estop" else event.text
    return event if event.kind == "note" else replace(event, text=plain(text))


def alert(
    level: str, reason: Reason, where: str | None = None, consequences: Sequence[str] = ()
) -> dict[str, Any]:
    facts = {"level": level, "name": reason.name, "where": where, "consequences": consequences}
    return facts | {"title": plain(reason.name), "cause": reason.cause, "remedy": reason.remedy}


def alerts(now: Snapshot, timeline: Timeline) -> list[dict[str, Any]]:
    """The most urgent first."""
    found = []
    for one in timeline.present(now.t_s):
        effects = (effect for effect in timeline.consequences(one) if effect.t_s <= now.t_s)
        faults = [plain(effect.text) for effect in effects if effect.level == "fault"]
        found.append(alert(one.level, replace(one.reason, name=one.name), _place(one), faults))
    if now.state == "estop":
        found.insert(sum(one["level"] == "fault" for one in found), alert("fault", _ESTOP))
    return found


def vertebrae(now: Snapshot) -> Iterator[dict[str, Any]]:
    for node, status in enumerate(now.nodes, start=1):
        for place, vertebra in enumerate(now.robot.vertebrae_of(node)):
            health, text = _rating(status, place)
            is_driving = is_fresh(status) and status["drive"]
            yield {
                "health": health,
                "text": text,
                "node": node,
                "age_s": round(status["age_s"], 2) if status else None,
                "heat": round(status["heat"], 2) if status else None,
                "error_deg": _worst(now.latest(TRACKING, vertebra), "error", is_driving),
                "current_a": _worst(now.latest(EFFORT, vertebra), "current", is_driving),
            }


def _rating(status: Signals, place: int) -> tuple[str, str]:
    """`place` is 0 for a node's front wrist, and 1 for its rear one."""
    if not is_fresh(status):
        return "silent", "Not heard" if status else "Never heard"
    fault, motor = FAULT.name_of(status["fault"]), status["fault_motor"]
    if status["wet"]:
        return "fault", "Leak probe wet"
    if fault != "none" and (not motor or (motor - 1) // 3 == place):
        return "fault", plain(fault) + (f", motor {(motor - 1) % 3 + 1}" if motor else "")
    doing = _DOING[DRIVE.name_of(status["drive"])]
    if not status["homed"] >> place & 1:
        return "unhomed", doing if doing in (_DOING["homing"], _DOING["probing"]) else "Not homed"
    if not status["sound"] >> place & 1:
        return "fault", "Off since its fault"
    if not status["locked"]:
        return "fault", "Does not hear bus 1"
    if status["heat"] >= _HOT:
        return "strained", "Hot"
    if status["strain"] >= _STRAINED and doing == "Driving":
        return "strained", "At the motors' limit"
    return "good", doing


def _worst(signals: Signals, kind: str, is_driving: bool) -> float | None:
    values = (abs(signals[f"q{motor}_{kind}"]) for motor in (1, 2, 3))
    return round(max(values), 3) if is_driving and is_fresh(signals) else None


def _place(problem: Problem) -> str | None:
    if problem.place.get("vertebra") == 0:
        return ("port fin", "starboard fin")[problem.place["motor"] - 1]
    place = " ".join(f"{key} {number}" for key, number in problem.place.items())
    return place or (problem.source if problem.node else None)
