"""What is wrong with the robot, in plain words."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from eelbot.live.status import STALE_S
from eelbot.logs.history import FrameHistory
from eelbot.logs.timeline import Problem, Timeline
from eelbot.logs.trace import Event
from eelbot.model.robot import Robot
from eelbot.protocol.choices import DRIVE, FAULT, STATE
from eelbot.protocol.frames import EFFORT, HEAD_STATUS, NODE_STATUS, TRACKING
from eelbot.protocol.schema import Reason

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
_HOT, _STRAINED = 0.7, 0.5  # as the head reckons them


def plain(name: str) -> str:
    words = name.replace("_", " ").replace("bus1", "bus 1").replace("bus2", "bus 2")
    return words[:1].upper() + words[1:]


def in_plain_words(event: Event) -> Event:
    """From a timeline, which uses the protocol's names."""
    text = _ESTOP.name if event.text == "estop" else event.text
    return event if event.kind == "note" else replace(event, text=plain(text))


def alert(level: str, reason: Reason, where: str | None = None) -> dict[str, Any]:
    words = {"title": plain(reason.name), "cause": reason.cause, "remedy": reason.remedy}
    more: dict[str, Any] = {"t_s": None, "consequences": [], "is_lasting": False}
    return {"level": level, "name": reason.name, "where": where, **words, **more}


def alerts(history: FrameHistory, timeline: Timeline, t_s: float) -> list[dict[str, Any]]:
    """The most urgent first."""
    found = [
        alert(one.level, replace(one.reason, name=one.name), _place(one))
        | {
            "t_s": one.t_s,
            "is_lasting": t_s < one.sensed_until_s,
            "consequences": [
                plain(effect.text)
                for effect in timeline.consequences(one)
                if effect.t_s <= t_s and effect.level == "fault"
            ],
        }
        for one in timeline.present(t_s)
    ]
    if (head := history.latest(HEAD_STATUS, 0, t_s)) and STATE.name_of(head["state"]) == "estop":
        found.insert(sum(one["level"] == "fault" for one in found), alert("fault", _ESTOP))
    return found


def vertebrae(history: FrameHistory, robot: Robot, t_s: float) -> Iterator[dict[str, Any]]:
    for node in range(1, robot.nodes + 1):
        status = history.latest(NODE_STATUS, node, t_s)
        for place, vertebra in enumerate(robot.vertebrae_of(node)):
            health, text = _verdict(status, place)
            is_driving = bool(status.get("drive")) and status["age_s"] <= STALE_S
            yield {
                "health": health,
                "text": text,
                "node": node,
                "age_s": round(status["age_s"], 2) if status else None,
                "heat": round(status["heat"], 2) if status else None,
                "error_deg": _worst(history.latest(TRACKING, vertebra, t_s), "error", is_driving),
                "current_a": _worst(history.latest(EFFORT, vertebra, t_s), "current", is_driving),
            }


def _verdict(status: dict[str, Any], place: int) -> tuple[str, str]:
    """`place` is 0 for a node's front wrist, and 1 for its rear one."""
    if not status or status["age_s"] > STALE_S:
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


def _worst(signals: dict[str, Any], kind: str, is_driving: bool) -> float | None:
    is_fresh = is_driving and signals and signals["age_s"] <= STALE_S
    return round(max(abs(signals[f"q{m}_{kind}"]) for m in (1, 2, 3)), 3) if is_fresh else None


def _place(problem: Problem) -> str | None:
    if problem.place.get("vertebra") == 0:
        return ("port fin", "starboard fin")[problem.place["motor"] - 1]
    place = " ".join(f"{key} {number}" for key, number in problem.place.items())
    return place or (problem.source if problem.node else None)
