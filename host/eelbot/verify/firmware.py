"""Whether a log was made by the firmware that is installed here."""

from ..logs import Frames
from ..logs.signals import columns
from ..protocol.frames import IDENTITY
from ..robot.settings import firmware_digest
from .verdict import Divergence, Place


def other_firmware(frames: Frames) -> Divergence | None:
    """Only if none of the head's Identity frames has our digest: one alone may be damaged."""
    identity = columns(frames, IDENTITY)
    if len(identity["t_s"]) < 2 or firmware_digest() in identity["firmware"]:
        return None
    logged, ours = int(identity["firmware"][0]), firmware_digest()
    cause = f"the log was made by other firmware (digest {logged:04X}; this is {ours:04X})"
    t_s = float(identity["t_s"][0])
    return Divergence(t_s, Place(node=0), None, logged, ours, kind="firmware", cause=cause)
