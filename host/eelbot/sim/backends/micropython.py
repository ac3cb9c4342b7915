"""Run the firmware's source on a real MicroPython, in a process that `micropython_worker` serves.

The world's own copy of the firmware then never ticks. Its ports go to the worker before each call
and come back after it, together with the few values that the recorder and the status feed read.
"""

import json
import struct
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

import eelfw
from eelbot.common.errors import EelError
from eelbot.compiler.views import Word, address_of, members_of
from eelbot.model.robot.settings import board_settings

from ..mapped_mcu import MappedMcu
from ..world import World
from .base import Backend

_HEAD_PORTS = ("io", "serial", "sensors")
_HEAD_WATCHED = ("uptime_ms", "status", "warnings", "more_warnings")
_NODE_PORTS = ("io",)
_NODE_WATCHED = ("clock", "status", "servos")
_TICK, _TICK_AND_TRANSMIT, _SERVE, _BOOT, _SET_UP = range(5)  # as in the worker
_HEADER = "<3i"  # the node, the command and its argument
_WORKER_FILES = ("../mcu.py", "micropython_worker.py")

_Path = tuple[str | int, ...]  # names of attributes, and indices


class MicroPythonProcess:
    """Holds the firmware of all boards, which is faster than a process for each."""

    def __init__(self, interpreter: str) -> None:
        source = "".join((Path(__file__).parent / f).resolve().read_text() for f in _WORKER_FILES)
        self._process: Any = subprocess.Popen(
            [interpreter, "-X", "heapsize=16M", "-c", source],
            cwd=Path(eelfw.__file__).parents[1],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for the host, which then ends the run in order.
        )

    def call(self, world: World, request: bytes, reply_bytes: int) -> bytes:
        with suppress(BrokenPipeError):  # The missing reply then reports it.
            self._process.stdin.write(request)
            self._process.stdin.flush()
        reply: bytes = self._process.stdout.read(reply_bytes)
        if len(reply) < reply_bytes:
            cause = " ".join(self._process.stderr.read().decode(errors="replace").split())
            raise EelError(f"MicroPython stopped at {world.now_ms / 1000} s: {cause or 'killed'}")
        return reply

    def close(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()


class MicroPythonBackend(Backend):
    def __init__(self, process: MicroPythonProcess, world: World, node: int) -> None:
        super().__init__(world, node)
        ports, watched = (_NODE_PORTS, _NODE_WATCHED) if node else (_HEAD_PORTS, _HEAD_WATCHED)
        self._inputs, self._outputs = _Fields(self.mcu, ports), _Fields(self.mcu, ports + watched)
        self._process = process
        setup = {
            "settings": board_settings(world.robot, node),
            "digest": self.mcu.io.firmware_digest,
            "flash": [page.hex() for page in self.mcu.flash.pages],
            "zeroed": world.starts_zeroed,
            "inputs": self._inputs.paths,
            "outputs": self._outputs.paths,
        }
        text = json.dumps(setup).encode()
        process.call(world, struct.pack(_HEADER, node, _SET_UP, len(text)) + text, 1)

    def boot(self) -> None:
        self._call(_BOOT, self.board.is_torn)

    def tick(self) -> None:
        self._call(_TICK_AND_TRANSMIT if self.world.transmits else _TICK, self.board.now_us)

    def serve(self) -> None:
        self.board.write_flash(self._call(_SERVE, 0), self.world.due_ns)

    def _call(self, command: int, argument: int) -> int:
        request = struct.pack(_HEADER, self.node, command, argument) + self._inputs.pack()
        reply = self._process.call(self.world, request, self._outputs.size + 1)
        self._outputs.unpack(reply)
        return int(reply[-1])


class _Fields:
    """Some attributes of a firmware as bytes: its numbers, 32 bits each, then its arrays."""

    def __init__(self, mcu: MappedMcu, names: Iterable[str]) -> None:
        members = members_of(mcu.firmware)
        leaves = [leaf for name in names for leaf in _leaves(members[name], (name,))]
        leaves.sort(key=lambda leaf: not isinstance(leaf[1], Word))
        buffers = [leaf.memory if isinstance(leaf, Word) else leaf for _, leaf in leaves]
        addresses = np.concatenate([address_of(one) + np.arange(one.nbytes) for one in buffers])
        self.paths, self.size = [path for path, _ in leaves], len(addresses)
        self._memory, self._offsets = np.asarray(mcu.state.memory), addresses - mcu.state.address

    def pack(self) -> bytes:
        return bytes(self._memory[self._offsets])

    def unpack(self, data: bytes) -> None:
        self._memory[self._offsets] = np.frombuffer(data, np.uint8, self.size)


def _leaves(value: Any, path: _Path) -> Iterator[tuple[_Path, Word | memoryview]]:
    """The numbers and arrays in a view, without those of a servo's motor."""
    if isinstance(value, Word | memoryview):
        yield path, value
        return
    for step, member in enumerate(value) if isinstance(value, list) else members_of(value).items():
        if step != "motor":
            yield from _leaves(member, (*path, step))
