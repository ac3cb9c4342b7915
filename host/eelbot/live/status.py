"""The robot's health at one moment, as `eel status --json` prints it."""

from typing import Any

from eelbot.model.robot import Robot
from eelbot.model.robot.protections import protections_off
from eelbot.protocol.choices import WARNINGS
from eelbot.protocol.frames import (
    HEAD_ATTITUDE,
    HEAD_BATTERY,
    HEAD_BUSES,
    HEAD_STATUS,
    HEAD_WATER,
    IDENTITY,
    NODE_STATUS,
    WARNING_FRAMES,
)
from eelbot.protocol.schema import Frame

from .monitor import Monitor

STALE_S = 0.5  # The longest robot's nodes report every 0.16 s.
_PRESENT = (*(w.name for w in WARNINGS), "leak", "battery_flat", "hull_pressure", "too_deep")
_HEALTH = ("bus1_state", "bus2_state", "bus1_errors", "bus2_errors", "overruns")
_MEMORY = ("store", "reset", "stored_fault", "stored_node", "stored_motor", "stored_reset")


def named(monitor: Monitor, frame: Frame, number: int = 0) -> dict[str, Any]:
    """A frame's latest values, with names from the value tables; empty if it was never heard."""
    values = monitor.values(frame, number)
    return {
        s.name: s.choices.name_of(int(values[s.name])) if s.choices else round(values[s.name], 6)
        for s in (frame.signals if values else ())
    }


def snapshot(monitor: Monitor, robot: Robot) -> dict[str, Any]:
    head, water = named(monitor, HEAD_STATUS), monitor.values(HEAD_WATER)
    flags = {name: on for frame in WARNING_FRAMES for name, on in monitor.values(frame).items()}
    loads = monitor.loads()
    return {
        "state": head.get("state"),
        "fault": _fault(head),
        "fault_node": head.get("fault_node") if _fault(head) else None,
        "warnings": [name for name in _PRESENT if flags.get(name)],
        "protections_off": [one._asdict() for one in protections_off(robot)],
        "uptime_s": head["uptime"] / 1000 if head else None,
        "battery_v": named(monitor, HEAD_BATTERY).get("voltage"),
        "depth_m": round(water["depth"], 3) if water else None,
        "heading_deg": named(monitor, HEAD_ATTITUDE).get("heading"),
        "bus1_load": round(loads[0], 4),
        "bus2_load": round(loads[1], 4),
        "head": _board(
            monitor, 0, HEAD_STATUS, head.get("state"), named(monitor, HEAD_BUSES) | head
        ),
        "nodes": [_node(monitor, robot, node) for node in range(1, robot.nodes + 1)],
    }


def _node(monitor: Monitor, robot: Robot, node: int) -> dict[str, Any]:
    status, vertebrae = named(monitor, NODE_STATUS, node), robot.vertebrae_of(node)
    board = _board(monitor, node, NODE_STATUS, status.get("drive"), status)
    if board["firmware"] is None and board["state"] in ("running", "homing"):
        # It is too busy to say, but the head would not have started it with anything else.
        board |= _versions(monitor, 0)
    return board | {
        "vertebrae": list(vertebrae),
        "homed": [v for bit, v in enumerate(vertebrae) if status.get("homed", 0) >> bit & 1],
        **{key: status.get(key) for key in ("locked", "wet", "heat", "bus1_missed")},
    }


def _board(
    monitor: Monitor, node: int, frame: Frame, state: str | None, status: dict[str, Any]
) -> dict[str, Any]:
    age_s, identity = monitor.age_s(frame, node), named(monitor, IDENTITY, node)
    return {
        "node": node,
        "state": "missing" if age_s is None else "silent" if age_s > STALE_S else state,
        "age_s": None if age_s is None else round(age_s, 3),
        "fault": _fault(status),
        **_versions(monitor, node),
        **{key: identity.get(key) for key in _MEMORY},
        **{key: status.get(key) for key in _HEALTH},
    }


def _versions(monitor: Monitor, node: int) -> dict[str, str | None]:
    identity = monitor.values(IDENTITY, node)
    return {key: f"{identity[key]:04x}" if identity else None for key in ("firmware", "robot")}


def _fault(status: dict[str, Any]) -> str | None:
    return None if status.get("fault") == "none" else status.get("fault")
