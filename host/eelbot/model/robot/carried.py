"""Pack and unpack the copy of the robot file that each firmware image carries."""

import atexit
import contextlib
import functools
import hashlib
import json
import struct
import tempfile
import zlib
from pathlib import Path

from eelbot.common.errors import EelError, InputError
from eelbot.common.toml_file import load, read_text
from eelfw.service import slots

from .description import Robot
from .keys import OWN_PINS, Difference, differences, own_keys, with_baseline
from .pins import own_pin_file

CARRIED = "robot.json"
MOST_BYTES = 8192  # packed; a slot keeps more than this free
_MOST_UNPACKED_BYTES = 1 << 21


def carried_file(robot: Robot, pin_text: str | None) -> bytes:
    """The content of robot.json. `pin_text` is the user's own pin file, if there is one."""
    content = {"robot": own_keys(robot)} | ({"pins": pin_text} if pin_text else {})
    return json.dumps(content, separators=(",", ":")).encode()


def minimal_image(robot: Robot, node: int, version: int = 0) -> bytes:
    """An image with only the robot file, for a simulated board, which needs no code from it."""
    packed = zlib.compress(carried_file(robot, own_pin_text(robot)))
    return slot_image(slots.NODE if node else slots.HEAD, version, {CARRIED: packed})


def slot_image(role: int, version: int, packed_files: dict[str, bytes]) -> bytes:
    """Lay out zlib streams, by file name, in the format that `eelfw.service.slots` reads."""
    body = b"".join(
        struct.pack(slots.FILE, len(name), len(packed)) + name.encode() + packed
        for name, packed in packed_files.items()
    )
    image = struct.pack(slots.HEADER, slots.MAGIC, slots.FORMAT, role, version, len(body)) + body
    return image + hashlib.sha256(image).digest()


def unpacked(stream: bytes) -> bytes:
    """Decompress one file of an image that was read from a board."""
    unpacker = zlib.decompressobj()
    with contextlib.suppress(zlib.error):
        content = unpacker.decompress(stream, _MOST_UNPACKED_BYTES)
        if unpacker.eof:
            return content
    raise EelError("a file of its image arrived damaged")


@functools.lru_cache(maxsize=8)
def carried_robot(content: bytes) -> Robot:
    """Load robot.json. Its pin file goes into a folder that lasts until the program ends."""
    try:
        parts = json.loads(content)
        keys = with_baseline(parts["robot"])
        if "pins" in parts:
            path = Path(tempfile.mkdtemp(dir=_pin_folder().name), OWN_PINS)
            path.write_text(parts["pins"], "utf-8")
            keys["boards"]["pins"] = str(path)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise EelError("the robot file that it carries is garbled") from None
    except OSError as error:
        raise EelError(f"cannot keep the robot's pin file: {error.strerror}") from None
    try:
        return load(Robot, keys, "the robot file that it carries")
    except InputError as error:
        raise EelError(f"{error} (was it built by a later release?)") from None


def own_pin_text(robot: Robot) -> str | None:
    """The user's own pin file. None for a known board, or if it cannot be read."""
    with contextlib.suppress(InputError):
        return read_text(path) if (path := own_pin_file(robot)) else None
    return None


def all_differences(robot: Robot, file: Robot) -> list[Difference]:
    """How two robots differ, in their keys and in the text of their pin files."""
    texts = {own_pin_text(robot), own_pin_text(file)}
    pins = [Difference("boards.pins", "one pin file", "another")]
    return differences(robot, file) + (pins if len(texts - {None}) == 2 else [])


@functools.cache
def _pin_folder() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory(prefix="eel-")
    atexit.register(folder.cleanup)
    return folder
