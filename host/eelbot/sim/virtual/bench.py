"""Put virtual boards in the place of some of a simulation's own."""

from collections.abc import Mapping

from eelbot.common.errors import InputError
from eelbot.model.robot import Robot
from eelfw.core.can import codes

from ..jit import buffer_of
from ..local import LocalFirmware
from ..simulation import Simulation
from .board import VirtualBoard
from .harness import Harness, Wiring

_CAUSES = {codes.RESET_POWER_ON: "power", codes.RESET_WATCHDOG: "watchdog"}


class _Mixed(LocalFirmware):
    def __init__(self, simulation: Simulation, harnesses: Mapping[int, Harness]) -> None:
        super().__init__(simulation.world)
        self._simulated, self._harnesses = simulation.firmware, harnesses
        self._has_ticked = buffer_of(simulation.world, "has_ticked").cast("q")

    def tick(self, board: int) -> None:
        if board in self._harnesses:
            self._harnesses[board].tick()
            self._has_ticked[0] = True  # Its watchdog is its own.
        else:
            self._simulated.tick(board)

    def serve(self, board: int) -> int:
        return self._simulated.serve(board)

    def boot(self, board: int, is_torn: bool) -> None:
        self._simulated.boot(board, is_torn)
        if board in self._harnesses:
            self._harnesses[board].boot(
                _CAUSES.get(self._world.boards[board].io.reset_cause, "hard")
            )

    def close(self) -> None:
        for harness in self._harnesses.values():
            harness.board.set_bench(False)
        self._simulated.close()


def attach(
    simulation: Simulation,
    robot: Robot,
    boards: Mapping[int, VirtualBoard],
    wiring: Mapping[int, Wiring] | None = None,
    version: int | None = None,
) -> dict[int, Harness]:
    """Switch the robot off and on, with these boards in it by node; 0 is the head.

    The simulated boards then claim the bundle's `version`, since mixed versions do not arm. The
    virtual ones run only while the simulation advances, and are left off when it closes.
    """
    world, wiring = simulation.world, wiring or {}
    if unknown := sorted(set(boards) - set(range(len(world.boards))) | set(wiring) - set(boards)):
        raise InputError(f"node {unknown[0]}: not in this robot, or not a virtual board")
    harnesses = {
        node: Harness(world, robot, node, board, wiring.get(node, Wiring()))
        for node, board in boards.items()
    }
    for node, board in boards.items():
        board.set_bench(True)
        world.boards[node].is_remote = True
    if version is not None:
        for place in world.boards:
            place.io.firmware_digest = version & 0xFFFF
    simulation.firmware = _Mixed(simulation, harnesses)
    simulation.power_cycle()
    return harnesses
