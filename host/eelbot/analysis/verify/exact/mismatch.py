"""Explains why a log and its rerun differ: in a frame, in the firmware or in the robot file."""

import numpy as np

from eelbot.logs import Frames
from eelbot.logs.signals import MEMBERS, columns, fields_of, readable
from eelbot.model.robot import Robot
from eelbot.model.robot.settings import file_digest, firmware_digest
from eelbot.protocol.frames import HEAD_ROBOT, IDENTITY

from ...robot_match import file_digests
from ..verdict import Divergence, Place, Value, place_of

_HEADER = {"t_s": "timestamp", "bus": "bus", "id": "identifier", "length": "length"}


def explain(robot: Robot, logged: np.void | None, simulated: np.void | None) -> Divergence:
    """Say how a logged and a simulated frame differ. None stands for a stream that has ended."""
    if logged is None or simulated is None:
        return _unmatched(robot, logged, simulated)
    differing = [name for name in _HEADER if logged[name] != simulated[name]]
    is_same_payload = bool((logged["data"] == simulated["data"]).all())
    if not differing:
        return _in_payload(robot, logged, simulated)
    name = differing[0]
    if differing == [name] and (
        name == "length" or (is_same_payload and _is_near(logged, simulated))
    ):
        values = (
            f"0x{f[name]:03X}" if name == "id" else f[name].item() for f in (logged, simulated)
        )
        return _changed(robot, simulated, _HEADER[name], *values)
    return _unmatched(robot, logged, simulated)


def _is_near(logged: np.void, simulated: np.void) -> bool:
    """If not, it is a later frame that happens to have the same payload."""
    return bool(logged["t_s"] - simulated["t_s"] < 0.005)


def _unmatched(robot: Robot, logged: np.void | None, simulated: np.void | None) -> Divergence:
    """Report the earlier of the two frames as having no partner."""
    if simulated is not None and (logged is None or logged["t_s"] > simulated["t_s"]):
        t_s, place = float(simulated["t_s"]), place_of(robot, int(simulated["id"]))
        cause = "the log lacks this frame" if logged is not None else "the log ends before this"
        return Divergence(t_s, place, None, None, _digits(simulated), kind="missing", cause=cause)
    assert logged is not None
    t_s, place = float(logged["t_s"]), place_of(robot, int(logged["id"]))
    cause = "the simulation has no such frame here"
    return Divergence(t_s, place, None, _digits(logged), None, kind="added", cause=cause)


def _in_payload(robot: Robot, logged: np.void, simulated: np.void) -> Divergence:
    """The first signal that differs: a byte can hold parts of several."""
    frame, _ = MEMBERS.get(int(simulated["id"]), (None, 0))
    if frame is None or not frame.signals:
        return _changed(robot, simulated, "payload", _digits(logged), _digits(simulated))
    payloads = np.stack([logged["data"], simulated["data"]])
    for signal, field in zip(frame.signals, fields_of(frame).values(), strict=True):
        was, should_be = (readable(signal, value) for value in field.values(payloads))
        if was != should_be:
            return _changed(robot, simulated, signal.name, was, should_be, signal.unit)
    return _changed(robot, simulated, "spare_bits", _digits(logged), _digits(simulated))


def _changed(
    robot: Robot, frame: np.void, signal: str, logged: Value, simulated: Value, unit: str = ""
) -> Divergence:
    place = place_of(robot, int(frame["id"]), signal)
    return Divergence(float(frame["t_s"]), place, signal, logged, simulated, unit)


def _digits(frame: np.void) -> str:
    return bytes(frame["data"][: frame["length"]]).hex().upper()


def other_robot(frames: Frames, robot: Robot) -> Divergence | None:
    """A divergence if none of the head's frames has this robot file's digest."""
    reported, ours = columns(frames, HEAD_ROBOT), file_digest(robot)
    digests = file_digests(reported)
    if len(digests) < 2 or ours in digests:
        return None
    cause = "the robot was built from another robot file than the run folder's robot.toml"
    t_s, logged = float(reported["t_s"][0]), str(digests[0])
    return Divergence(t_s, Place(node=0), None, logged, str(ours), kind="robot", cause=cause)


def other_firmware(frames: Frames) -> Divergence | None:
    """A divergence if no Identity frame of the head has our digest. One alone may be damaged."""
    identity = columns(frames, IDENTITY)
    if len(identity["t_s"]) < 2 or firmware_digest() in identity["firmware"]:
        return None
    logged, ours = int(identity["firmware"][0]), firmware_digest()
    cause = f"the log was made by other firmware (digest {logged:04X}; this is {ours:04X})"
    t_s = float(identity["t_s"][0])
    return Divergence(t_s, Place(node=0), None, logged, ours, kind="firmware", cause=cause)
