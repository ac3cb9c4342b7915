"""The host's end of the pipe to `worker.py`.

The world keeps a twin of each board's firmware that never ticks. Its ports go to the real one
before each tick and come back after it, with the few values that the recorder watches.
"""

import io
import json
import operator
import shutil
import struct
import subprocess
import tempfile
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...errors import EelError
from ...jit import buffer_of, shared_names
from ...robot import Robot
from ...robot.settings import board_settings, firmware_digest
from ..world import World
from .interpreter import Interpreter

HEAD_PORTS = ("io", "serial", "sensors")
_HEAD_WATCHED = ("uptime_ms", "status", "warnings")
NODE_PORTS = ("io",)
_NODE_WATCHED = ("clock", "status", "servos.target_udeg", "servos.command", "servos.is_homing")
_TICK, _POLL_AND_TICK, _SERVE, _BOOT = range(4)  # as in the worker


def _leaves(root: object, path: str) -> Iterator[str]:
    """The dotted paths of the numbers and arrays at or below `path`."""
    value: Any = operator.attrgetter(path)(root)
    if isinstance(value, int | array | bytearray):
        yield path
    elif not isinstance(value, tuple):
        for name in shared_names(value):
            yield from _leaves(root, f"{path}.{name}")


class Parcel:
    """Some of a twin's attributes as bytes: its numbers, 64 bits each, then its arrays."""

    def __init__(self, twin: object, roots: Iterable[str]) -> None:
        paths = [leaf for root in roots for leaf in _leaves(twin, root)]
        self.paths = sorted(paths, key=lambda p: not isinstance(operator.attrgetter(p)(twin), int))
        self.buffers = []
        for path in self.paths:
            above, _, name = path.rpartition(".")
            owner = operator.attrgetter(above)(twin) if above else twin
            self.buffers.append(buffer_of(owner, name))
        self.size = sum(map(len, self.buffers))


def copy_worker(interpreter: Interpreter, folder: Path) -> None:
    interpreter.copy_firmware(folder)
    shutil.copy(Path(__file__).with_name("worker.py"), folder)
    shutil.copy(Path(__file__).parents[1] / "firmware.py", folder)


class RemoteFirmware:
    def __init__(self, interpreter: Interpreter, robot: Robot, world: World, zeroed: bool) -> None:
        self._world = world
        self._parcels = [
            (Parcel(world.head, HEAD_PORTS), Parcel(world.head, HEAD_PORTS + _HEAD_WATCHED)),
            *(
                (Parcel(node, NODE_PORTS), Parcel(node, NODE_PORTS + _NODE_WATCHED))
                for node in world.nodes
            ),
        ]
        boards = [
            {
                "settings": board_settings(robot, number),
                "digest": firmware_digest(),
                "zeroed": zeroed,
                "in": sent.paths,
                "out": back.paths,
            }
            for number, (sent, back) in enumerate(self._parcels)
        ]
        self._folder = tempfile.TemporaryDirectory(prefix="eel-")
        folder = Path(self._folder.name)
        copy_worker(interpreter, folder)
        (folder / "boards.json").write_text(json.dumps(boards))
        self._process: Any = subprocess.Popen(
            [*interpreter.command, "-X", "heapsize=16M", "worker.py"],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for the host, which then ends the run in order.
        )

    def tick(self, board: int) -> None:
        world = self._world
        command = _POLL_AND_TICK if board == 0 and world.polls else _TICK
        self._call(board, command, world.boards[board].now_us)
        world.has_ticked = True

    def serve(self, board: int) -> int:
        return self._call(board, _SERVE, 0)

    def boot(self, board: int, is_torn: bool) -> None:
        self._call(board, _BOOT, is_torn)

    def _call(self, board: int, command: int, argument: int) -> int:
        world, (sent, back) = self._world, self._parcels[board]
        header = struct.pack("<3i", board, command, argument)
        with suppress(BrokenPipeError):
            self._process.stdin.write(b"".join([header, *sent.buffers]))
            self._process.stdin.flush()
        reply = self._process.stdout.read(back.size + 1)
        if len(reply) <= back.size:
            cause = " ".join(self._process.stderr.read().decode(errors="replace").split())
            raise EelError(f"MicroPython stopped at {world.now_ms / 1000} s: {cause or 'killed'}")
        read_into = io.BytesIO(reply).readinto
        for buffer in back.buffers:
            read_into(buffer)
        return int(reply[-1])

    def close(self) -> None:
        self._process.kill()
        with suppress(BrokenPipeError), self._process:
            pass
        self._folder.cleanup()
