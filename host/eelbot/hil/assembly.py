"""Put a rig together: the simulated robot, with the boards under test in the place of its own."""

import contextlib
import dataclasses
import gc
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from eelbot.common.errors import EelError
from eelbot.deploy import repl
from eelbot.deploy.bundle import BOARD_ARCH, Bundle, build_bundle
from eelbot.deploy.flashing import flash_board
from eelbot.live.requests import WireConnection
from eelbot.live.settings.flash import FlashReader
from eelbot.live.transport.adapter import Adapter
from eelbot.logs.timeline import board_name
from eelbot.model.robot import Robot
from eelbot.model.scenario import load_scenario
from eelbot.protocol.frames import FRAMES
from eelbot.protocol.wire import Wire
from eelbot.sim.electronics.drivers import STEP_NS
from eelbot.sim.local import LocalFirmware
from eelbot.sim.simulation import Simulation

from .bench import Bench, Interrupted
from .bridge import Bridge
from .rig import Rig
from .serial_board import SerialBoard

if TYPE_CHECKING:
    from eelbot.sim.virtual import VirtualBoard, Wiring

_BOOT_MS = 1500
_STAMP_NS = 15_000  # assumed: from a frame's end to the stamp in its interrupt
_RIGID_NM = 1e6


def with_carried_robot(rig: Rig) -> Rig:
    """A real rig that names no robot has that of its first board, if the board can tell."""
    if rig.names_a_robot or not rig.can:
        return rig
    with Adapter(rig.can.interface.lower(), (rig.can.bus1, rig.can.bus2)) as wire:
        Bridge(wire, False).refuse_other_nodes(rig.boards)
        with contextlib.suppress(EelError):  # The identity check then says what is wrong.
            robot = FlashReader(WireConnection(wire)).robot(min(rig.boards))
            if robot and robot.nodes >= max(rig.boards):
                return dataclasses.replace(rig, robot=robot)
    return rig


@contextlib.contextmanager
def assembled(rig: Rig, stop: threading.Event) -> Iterator[Bench]:
    """Virtual boards are flashed first. Real ones are taken as they are."""
    folder = (rig.robot_file or rig.path).parent
    with contextlib.ExitStack() as stack:
        try:
            if rig.can:
                version = build_bundle(rig.robot, BOARD_ARCH, folder).version
                wire = Adapter(rig.can.interface.lower(), (rig.can.bus1, rig.can.bus2))
                bench = stack.enter_context(
                    real_bench(rig, version, stack.enter_context(wire), stop)
                )
            else:
                bundle, boards = _flashed_virtual_boards(rig, folder, stop, stack)
                bench = stack.enter_context(virtual_bench(rig, bundle.version, boards, stop))
        except repl.Interrupted:
            raise Interrupted from None
        yield bench


@contextlib.contextmanager
def real_bench(rig: Rig, version: int, wire: Wire, stop: threading.Event) -> Iterator[Bench]:
    bridge = Bridge(wire, rig.is_real_time)
    bridge.refuse_other_nodes(rig.boards)
    with _simulation(rig.robot) as simulation, contextlib.ExitStack() as stack:
        world = simulation.world
        for board in world.boards:
            board.io.firmware_digest = version & 0xFFFF
        simulation.power_cycle()
        serial_boards = {}
        for node, listed in rig.boards.items():
            place = world.boards[node]
            if listed.port:
                serial_boards[node] = _started(node, listed.port, stop, stack)
                place.is_remote = True
            else:  # Its simulated double stays in reset, with joints that the rest can push on.
                place.is_held = True
                for motor in world.swimmer.motors[place.drivers.first :][: place.drivers.count]:
                    motor.friction_nm = _RIGID_NM
        bench = Bench(rig, version, simulation, stop, bridge)
        simulation.firmware = _OverSerial(simulation, bench, serial_boards)
        if rig.is_real_time:
            stack.enter_context(_without_pauses(simulation))
        wire.receive(0)  # What came while the serial boards ran their own firmware is void.
        yield bench


@contextlib.contextmanager
def virtual_bench(
    rig: Rig,
    version: int,
    boards: Mapping[int, "VirtualBoard"],
    stop: threading.Event,
    wiring: Mapping[int, "Wiring"] | None = None,
    as_built: Robot | None = None,
) -> Iterator[Bench]:
    """`wiring` and `as_built` make a rig that differs from its file, to test the suite."""
    from eelbot.sim.virtual import attach

    robot = as_built or rig.robot
    with _simulation(robot) as simulation, contextlib.ExitStack() as stack:
        attach(simulation, robot, boards, wiring, version)
        simulation.is_piloted = False
        _idle(simulation, _BOOT_MS)
        serial_boards = {}
        for node in (node for node in boards if rig.boards[node].kind == "serial"):
            with ThreadPoolExecutor() as pool:
                starting = pool.submit(_started, node, boards[node].port, stop, stack)
                while not starting.done():  # The board runs only while the simulation does.
                    _idle(simulation, 5)
                    time.sleep(0.001)
            serial_boards[node] = started = starting.result()
            # Through the pty's relay, a line could miss the millisecond that it is meant for.
            started.write, started.read = boards[node].type, boards[node].take_output
            started.read()
        bench = Bench(rig, version, simulation, stop)
        simulation.firmware = _OverSerial(simulation, bench, serial_boards)
        yield bench
        if violations := [text for board in boards.values() for text in board.violations]:
            raise EelError(f"a real board would not have borne this: {violations[0]}")


class _OverSerial(LocalFirmware):
    """Has the serial boards do their ticks, and leaves all else as it was."""

    def __init__(
        self, simulation: Simulation, bench: Bench, boards: Mapping[int, SerialBoard]
    ) -> None:
        super().__init__(simulation.world)
        self._inner, self._bench, self._boards = simulation.firmware, bench, boards
        self._busy_ns: dict[int, float] = {}  # of bus 1, at each board's last tick

    def tick(self, board: int) -> None:
        if board not in self._boards:
            self._inner.tick(board)
            return
        place, serial_board = self._world.boards[board], self._boards[board]
        now_us, motors, busy_ns = place.now_us, place.io.motors, self._world.bus1.busy_ns
        if busy_ns != self._busy_ns.get(board):  # A broadcast must go out before this tick does.
            self._bench.collect()
            stamp_ns = self._bench.broadcast_ms * STEP_NS + _STAMP_NS
            self._busy_ns[board] = busy_ns
            serial_board.broadcast_us = place.crystal.ticks_us(stamp_ns)
        serial_board.begin_tick(now_us, motors)
        if not self._bench.bridge:  # A virtual board needs its millisecond.
            self._inner.tick(board)
        serial_board.finish_tick(now_us, motors)
        self._world.has_ticked = True

    def serve(self, board: int) -> int:
        return self._inner.serve(board)

    def boot(self, board: int, is_torn: bool) -> None:
        self._inner.boot(board, is_torn)

    def close(self) -> None:
        self._inner.close()


def _simulation(robot: Robot) -> Simulation:
    return Simulation(robot, load_scenario({"duration_s": 1}, robot))


@contextlib.contextmanager
def _without_pauses(simulation: Simulation) -> Iterator[None]:
    """A first use, or a garbage collection, can take longer than the nodes wait for the head."""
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
    world = simulation.world
    for _ in range(0, span_ms, 5):
        simulation.advance(world.now_ms + 5)
        world.recorder.take()
        world.tap.take()


def _started(
    node: int, port: str, stop: threading.Event, stack: contextlib.ExitStack
) -> SerialBoard:
    board = stack.enter_context(contextlib.closing(SerialBoard(node, port, stop)))
    board.start()
    return board


def _flashed_virtual_boards(
    rig: Rig, folder: Path, stop: threading.Event, stack: contextlib.ExitStack
) -> tuple[Bundle, dict[int, "VirtualBoard"]]:
    from eelbot.sim.virtual import VirtualBoard

    bundle = build_bundle(rig.robot, VirtualBoard.arch, folder)
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    boards = {
        # In lock-step, a serial board has one millisecond for a line that really takes several.
        node: stack.enter_context(
            VirtualBoard(scratch / str(node), is_lenient=one.kind == "serial")
        )
        for node, one in rig.boards.items()
    }
    with ThreadPoolExecutor() as pool:
        results = list(
            pool.map(lambda n: flash_board(bundle, n, boards[n].port, stop=stop), boards)
        )
    if stop.is_set():
        raise Interrupted
    for result in results:
        if not result.ok:
            raise EelError(f"flashing the virtual {board_name(result.node)}: {result.error}")
    return bundle, boards
