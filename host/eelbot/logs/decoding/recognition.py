"""Tells this robot's logs from other vehicles', which use some of the same identifiers."""

import numpy as np

from eelbot.protocol.frames import ESTOP, GAIT, HEAD_STATUS
from eelbot.protocol.pilot import has_valid_crc

from ..arrays import Frames, Records, is_classic_data, robot_frames_of
from ..signals import MEMBERS, columns, fields_of, has_defined_length
from .database import keys_of

_LEAST_BEATS = 10
_LEAST_IDENTS = 3  # as many as the operator alone sends
_MANY_FRAMES = 100  # Among fewer, a stray frame or two weigh too much.
_SAMPLE_WRAP_MS = 512
_LEAST_CYCLE_MS = 20  # of any frame that has the time of its sample


def is_an_eel(frames: Frames) -> bool:
    """Whether nearly all frames, of several identifiers, fit; or the head's clock shows."""
    fits = has_defined_length(frames)
    if fits.mean() > 0.9 and np.count_nonzero(np.bincount(frames["id"][fits])) >= _LEAST_IDENTS:
        return True
    return shows_the_heads_clock(frames)


def shows_the_heads_clock(frames: Frames) -> bool:
    steps_ms = np.diff(np.unique(columns(frames, HEAD_STATUS)["uptime"]))
    if len(steps_ms) >= _LEAST_BEATS and np.median(steps_ms) == HEAD_STATUS.cycle_ms:
        return True
    # Any rolling counter runs as the gait's time does, so the phase must follow it too.
    gait = columns(frames, GAIT)
    foreseen_deg = 360 * gait["frequency"][1:] * GAIT.cycle_ms / 1000
    is_in_phase = abs((np.diff(gait["phase"]) - foreseen_deg + 180) % 360 - 180) < 0.1
    beats = np.count_nonzero(is_in_phase & (np.diff(gait["time"]) == GAIT.cycle_ms))
    return bool(beats >= max(_LEAST_BEATS, len(is_in_phase) / 4))


def looks_foreign(records: Records) -> bool:
    """Whether too many identifiers do not fit the protocol for this to be the robot's log."""
    frames = robot_frames_of(records)
    others = records[~is_classic_data(records) & ~records["is_error"] & ~records["is_remote"]]
    by_ident = {ident: frames[frames["id"] == ident] for ident in np.unique(frames["id"]).tolist()}
    count = len({*by_ident, *keys_of(others).tolist()})
    own = [ident for ident, some in by_ident.items() if _fits(some, ident)]
    if len(own) == count:
        return False
    if own == [ESTOP.ident]:  # Any payload fits it, so it says nothing for the robot.
        return True
    fitting = sum(_passes_crc_if_any(by_ident[ident], ident) for ident in own)
    # The robot uses two identifiers in five, so that many of any vehicle's fit by chance.
    return count - fitting > fitting * (1 if len(records) < _MANY_FRAMES else 1 / 3)


def _passes_crc_if_any(frames: Frames, ident: int) -> bool:
    frame, _ = MEMBERS[ident]
    has_crc = "crc" in fields_of(frame)
    return not has_crc or any(
        has_valid_crc(ident, bytes(d[: frame.length])) for d in frames["data"]
    )


def _fits(frames: Frames, ident: int) -> bool:
    """Whether one of these frames has the right length, and any times in them run evenly."""
    if ident not in MEMBERS:
        return False
    frame, number = MEMBERS[ident]
    if frame.length and not (frames["length"] == frame.length).any():
        return False
    samples_ms = columns(frames, frame, number).get("sample")
    if samples_ms is None or len(samples_ms) <= _LEAST_BEATS:
        return True
    steps_ms = np.diff(samples_ms) % _SAMPLE_WRAP_MS
    steps_ms = steps_ms[steps_ms != 0]
    usual_ms = np.median(steps_ms) if len(steps_ms) >= len(samples_ms) / 4 else 0
    return bool(usual_ms >= _LEAST_CYCLE_MS and np.mean(abs(steps_ms - usual_ms) <= 1) >= 0.5)
