"""The host's end of the pipe to `worker.py`.

The world keeps a twin of each board's firmware that never ticks. Its ports go to the real one
before each tick and come back after it, with the few values that the recorder watches.
"""

import json
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from eelbot.common.errors import EelError
from eelbot.compiler import State
from eelbot.compiler.views import Word, address_of, members_of
from eelbot.model.robot import Robot
from eelbot.model.robot.carried import image_start
from eelbot.model.robot.settings import board_settings, firmware_digest

from ..compiled import CompiledSlot
from ..world import World
from .interpreter import Interpreter, copy_firmware

_HEAD_PORTS = ("io", "serial", "sensors")
_HEAD_WATCHED = ("uptime_ms", "status", "warnings", "more_warnings")
_NODE_PORTS = ("io",)
_NODE_WATCHED = ("clock", "status", "servos")
_TICK, _TICK_AND_TRANSMIT, _SERVE, _BOOT = range(4)  # as in the worker

_Path = tuple[str | int, ...]  # names of attributes, and indices


def _leaves(value: Any, path: _Path) -> Iterator[tuple[_Path, Word | memoryview]]:
    """The numbers and arrays in a view, without those of a servo's motor."""
    if isinstance(value, Word | memoryview):
        yield path, value
        return
    for step, member in enumerate(value) if isinstance(value, list) else members_of(value).items():
        if step != "motor":
            yield from _leaves(member, (*path, step))


class Parcel:
    """Some of a twin's attributes as bytes: its numbers, 32 bits each, then its arrays."""

    def __init__(self, slot: CompiledSlot, names: Iterable[str]) -> None:
        members = members_of(slot.firmware)
        leaves = [leaf for name in names for leaf in _leaves(members[name], (name,))]
        leaves.sort(key=lambda leaf: not isinstance(leaf[1], Word))
        self.paths = [path for path, _ in leaves]
        self._memory = np.asarray(slot.state.memory)
        self._places = np.concatenate([_places(leaf, slot.state) for _, leaf in leaves])
        self.size = len(self._places)

    def pack(self) -> bytes:
        return bytes(self._memory[self._places])

    def unpack(self, data: bytes) -> None:
        self._memory[self._places] = np.frombuffer(data, np.uint8, self.size)


def _places(leaf: Word | memoryview, state: State) -> np.ndarray:
    memory = leaf.memory if isinstance(leaf, Word) else leaf
    return address_of(memory) - state.address + np.arange(memory.nbytes)


def copy_worker(folder: Path) -> None:
    copy_firmware(folder)
    shutil.copy(Path(__file__).with_name("worker.py"), folder)
    shutil.copy(Path(__file__).parents[1] / "firmware.py", folder)


class RemoteFirmware:
    def __init__(self, interpreter: Interpreter, robot: Robot, world: World, zeroed: bool) -> None:
        self._world = world
        head, *nodes = world.slots
        self._parcels = [(Parcel(head, _HEAD_PORTS), Parcel(head, _HEAD_PORTS + _HEAD_WATCHED))]
        for node in nodes:
            self._parcels += [
                (Parcel(node, _NODE_PORTS), Parcel(node, _NODE_PORTS + _NODE_WATCHED))
            ]
        boards = [
            {
                "settings": board_settings(robot, number),
                "digest": firmware_digest(),
                "image": [] if number else list(image_start(robot)),
                "zeroed": zeroed,
                "in": sent.paths,
                "out": back.paths,
            }
            for number, (sent, back) in enumerate(self._parcels)
        ]
        self._folder = tempfile.TemporaryDirectory(prefix="eel-")
        folder = Path(self._folder.name)
        copy_worker(folder)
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
        command = _TICK_AND_TRANSMIT if board == 0 and world.polls else _TICK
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
            self._process.stdin.write(header + sent.pack())
            self._process.stdin.flush()
        reply = self._process.stdout.read(back.size + 1)
        if len(reply) <= back.size:
            cause = " ".join(self._process.stderr.read().decode(errors="replace").split())
            raise EelError(f"MicroPython stopped at {world.now_ms / 1000} s: {cause or 'killed'}")
        back.unpack(reply)
        return int(reply[-1])

    def close(self) -> None:
        self._process.kill()
        with suppress(BrokenPipeError), self._process:
            pass
        self._folder.cleanup()
