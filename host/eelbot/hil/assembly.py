"""Set up a rig: a simulated robot, with the boards under test in the place of its own."""

import contextlib
import dataclasses
import gc
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from eelbot.common.errors import EelError
from eelbot.common.interrupts import Interrupted
from eelbot.deploy.bundle import BOARD_ARCH, build_bundle
from eelbot.deploy.flashing import flash_board
from eelbot.live.requests import WireConnection
from eelbot.live.settings.flash import FlashReader
from eelbot.live.transport.adapter import Adapter
from eelbot.model.robot.names import board_name
from eelbot.protocol.frames import FRAMES
from eelbot.protocol.wire import Wire
from eelbot.sim.backends.base import Backend
from eelbot.sim.backends.hardware import ExternalBackend, OwnMotorsBackend, SerialBackend
from eelbot.sim.simulation import Simulation

from .bench import Bench
from .bridge import RigBridge, refuse_other_nodes
from .rig import Can, Rig
from .serial_board import SerialBoard

if TYPE_CHECKING:  # It cannot be imported on Windows.
    from eelbot.sim.backends.virtual import VirtualBackend

_BOOT_MS = 1500


def with_carried_robot(rig: Rig) -> Rig:
    """If a real rig names no robot, use the robot file that its first board carries."""
    if rig.names_a_robot or not rig.can:
        return rig
    with _adapters(rig.can) as wire:
        refuse_other_nodes(wire, rig.boards)
        with contextlib.suppress(EelError):  # The identity check then says what is wrong.
            robot = FlashReader(WireConnection(wire)).robot(min(rig.boards))
            if robot and robot.nodes >= max(rig.boards):
                return dataclasses.replace(rig, robot=robot)
    return rig


@contextlib.contextmanager
def assembled(rig: Rig, stop: threading.Event) -> Iterator[Bench]:
    """Virtual boards are flashed first. Real ones are taken as they are."""
    bench: contextlib.AbstractContextManager[Bench]
    with contextlib.ExitStack() as stack:
        if rig.can:
            version = build_bundle(rig.robot, BOARD_ARCH).version
            bench = real_bench(rig, version, stack.enter_context(_adapters(rig.can)), stop)
        else:
            bench = _flashed_virtual_bench(rig, stop, stack)
        yield stack.enter_context(bench)


@contextlib.contextmanager
def real_bench(rig: Rig, version: int, wire: Wire, stop: threading.Event) -> Iterator[Bench]:
    refuse_other_nodes(wire, rig.boards)
    with Simulation(rig.robot) as simulation, contextlib.ExitStack() as stack:
        bench = Bench(rig, version, simulation, stop, RigBridge(wire, rig.is_real_time))
        backends: list[Backend] = []
        for node, listed in rig.boards.items():
            if listed.port:
                port = stack.enter_context(SerialBoard.started(node, listed.port, stop))
                runner = ExternalBackend(simulation.world, node)
                backends.append(SerialBackend(runner, port, bench.flush_bus1))
            else:
                backends.append(OwnMotorsBackend(simulation.world, node))
        simulation.swap_in(backends, version)
        if rig.is_real_time:
            stack.enter_context(_without_pauses(simulation))
        wire.receive(0)  # Discard what the serial boards sent while they ran their own firmware.
        yield bench


@contextlib.contextmanager
def virtual_bench(
    rig: Rig,
    version: int,
    simulation: Simulation,
    backends: Sequence["VirtualBackend"],
    stop: threading.Event,
) -> Iterator[Bench]:
    bench = Bench(rig, version, simulation, stop)
    simulation.swap_in(backends, version)
    _idle(simulation, _BOOT_MS)
    with contextlib.ExitStack() as stack:
        serial_backends = []
        for backend in (one for one in backends if rig.boards[one.node].kind == "serial"):
            board = SerialBoard.started(backend.node, backend.virtual.port, stop)
            with ThreadPoolExecutor() as pool:
                starting = pool.submit(stack.enter_context, board)
                while not starting.done():  # The board runs only while the simulation does.
                    _idle(simulation, 5)
                    time.sleep(0.001)
            port = starting.result()
            # Through the pty's relay, a line could miss the millisecond that it is meant for.
            port.write, port.read = backend.virtual.write, backend.virtual.read
            port.read()
            serial_backends.append(SerialBackend(backend, port, bench.flush_bus1))
        for serial_backend in serial_backends:
            simulation.set_backend(serial_backend)
        yield bench
        if violations := [text for one in backends for text in one.virtual.violations]:
            raise EelError(f"this would go wrong on a real board: {violations[0]}")


def _flashed_virtual_bench(
    rig: Rig, stop: threading.Event, stack: contextlib.ExitStack
) -> contextlib.AbstractContextManager[Bench]:
    from eelbot.sim.backends.virtual import VirtualBackend
    from eelbot.sim.virtual import VirtualBoard, native_arch

    bundle = build_bundle(rig.robot, native_arch())
    scratch, boards = Path(stack.enter_context(tempfile.TemporaryDirectory())), {}
    for node, listed in rig.boards.items():
        # In lock-step, a serial board has one millisecond for a line that really takes several.
        board = VirtualBoard(scratch / str(node), is_lenient=listed.kind == "serial")
        boards[node] = stack.enter_context(board)
    with ThreadPoolExecutor() as pool:
        flashes = pool.map(lambda n: flash_board(bundle, n, boards[n].port, stop=stop), boards)
    if stop.is_set():
        raise Interrupted
    if failed := next((one for one in flashes if not one.ok), None):
        raise EelError(f"flashing the virtual {board_name(failed.node)}: {failed.error}")
    simulation = stack.enter_context(Simulation(rig.robot))
    backends = [VirtualBackend(simulation.world, node, board) for node, board in boards.items()]
    return virtual_bench(rig, bundle.version, simulation, backends, stop)


def _adapters(can: Can) -> Adapter:
    return Adapter(can.interface.lower(), (can.bus1, can.bus2))


@contextlib.contextmanager
def _without_pauses(simulation: Simulation) -> Iterator[None]:
    """A first call, or a garbage collection, can take longer than the nodes wait for the head."""
    for frame in FRAMES:
        frame.decode(bytes(frame.length))
    np.median([0])
    _idle(simulation, 500)  # Its boards boot.
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _idle(simulation: Simulation, span_ms: int) -> None:
    simulation.advance(simulation.world.now_ms + span_ms)
    simulation.world.sniffer.take()
