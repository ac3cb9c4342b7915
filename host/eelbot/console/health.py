"""What is wrong with the robot, in plain words."""

from collections.abc import Iterator
from typing import Any

from ..journal import board_name
from ..live.status import STALE_S
from ..protocol.choices import DRIVE, FAULT, STATE, WARNINGS
from ..protocol.frames import EFFORT, HEAD_STATUS, NODE_STATUS, TRACKING, WARNING_FRAMES
from ..protocol.schema import Reason
from ..robot import Robot
from ..trace import Event
from .tape import Tape

_ESTOP = Reason(
    "emergency_stop", "Somebody stopped the robot, and its motors are off.", "When safe, clear."
)
CONDITIONS = ("leak", "battery_flat", "hull_pressure", "too_deep")  # faults that may persist
_DOING = {
    "off": "Motors off",
    "running": "Driving",
    "easing": "Easing",
    "homing": "Homing",
    "probing": "One motor on, for bring-up",
}
_HOT, _STRAINED = 0.7, 0.5  # as the head reckons them


def plain(name: str) -> str:
    return name.replace("_", " ").replace("bus1", "bus 1").replace("bus2", "bus 2").capitalize()


def in_plain_words(event: Event) -> Event:
    """From a journal, which uses the protocol's names."""
    text = event.text.removeprefix("warning: ").replace("estop", _ESTOP.name)
    return Event(event.t_s, event.kind, plain(text))


def alert(level: str, reason: Reason, where: str | None = None) -> dict[str, Any]:
    words = {"title": plain(reason.name), "cause": reason.cause, "remedy": reason.remedy}
    return {"level": level, "where": where, **words}


def warning_flags(tape: Tape, t_s: float) -> dict[str, Any]:
    return {name: on for frame in WARNING_FRAMES for name, on in tape.latest(frame, 0, t_s).items()}


def alerts(tape: Tape, robot: Robot, t_s: float) -> Iterator[dict[str, Any]]:
    """The first cause first."""
    head, flags = tape.latest(HEAD_STATUS, 0, t_s), warning_flags(tape, t_s)
    first = FAULT.name_of(head.get("fault", 0))
    if first != "none":
        yield alert("fault", _reason(first), _place(robot, head["fault_node"], head["fault_motor"]))
    if head and STATE.name_of(head["state"]) == "estop":
        yield alert("fault", _ESTOP)
    for name in CONDITIONS:
        if flags.get(name) and name != first:
            yield alert("fault", _reason(name))
    yield from (alert("warning", warning) for warning in WARNINGS if flags.get(warning.name))


def vertebrae(tape: Tape, robot: Robot, t_s: float) -> Iterator[dict[str, Any]]:
    for node in range(1, robot.nodes + 1):
        status = tape.latest(NODE_STATUS, node, t_s)
        for place, vertebra in enumerate(robot.vertebrae_of(node)):
            health, text = _verdict(status, place)
            is_driving = bool(status.get("drive")) and status["age_s"] <= STALE_S
            yield {
                "health": health,
                "text": text,
                "node": node,
                "age_s": round(status["age_s"], 2) if status else None,
                "heat": round(status["heat"], 2) if status else None,
                "error_deg": _worst(tape.latest(TRACKING, vertebra, t_s), "error", is_driving),
                "current_a": _worst(tape.latest(EFFORT, vertebra, t_s), "current", is_driving),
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


def _reason(name: str) -> Reason:
    unknown = Reason(name, "The firmware is newer than this program.", "Update eelbot.")
    return next((reason for reason in FAULT.reasons if reason.name == name), unknown)


def _place(robot: Robot, node: int, motor: int) -> str | None:
    motors = robot.motors_of(min(node, robot.nodes))
    if not 0 < motor <= len(motors):
        return board_name(node) if node else None
    if node == 0:
        return ("port fin", "starboard fin")[motor - 1]
    return "vertebra {} motor {}".format(*motors[motor - 1])
