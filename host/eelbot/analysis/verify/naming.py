"""From an identifier and a signal to the names that a person looks for."""

from eelbot.model.robot import Robot
from eelbot.protocol.frames import FRAMES, HEAD_FINS, numbers_of
from eelbot.protocol.schema import Frame

from .verdict import Place

_MEMBERS = {frame.ident + n: (frame, n) for frame in FRAMES for n in numbers_of(frame)}
_MOTORS = {"q1": 1, "q2": 2, "q3": 3, "port": 1, "starboard": 2}  # by a signal's first word


def frame_of(ident: int) -> Frame | None:
    return _MEMBERS[ident][0] if ident in _MEMBERS else None


def place_of(robot: Robot, ident: int, signal: str = "") -> Place:
    if ident not in _MEMBERS:
        return Place(f"0x{ident:03X}")
    frame, number = _MEMBERS[ident]
    message = f"{frame.name}{number:02d}" if frame.each else frame.name
    motor = _MOTORS.get(signal.partition("_")[0])
    if frame.each == "vertebra":
        return Place(message, -(-number // robot.vertebrae_per_node), number, motor)
    if frame is HEAD_FINS:
        return Place(message, 0, 0, motor)
    return Place(message, number if frame.each or frame.sender == "Head" else None)
