"""The `cpython` runtime: ticks are compiled into the world, and the rest runs here."""

from eelfw.tick import run_tick

from ..jit import rebind
from .world import World


class LocalFirmware:
    def __init__(self, world: World) -> None:
        self._world = world

    def tick(self, board: int) -> None:
        """Uncompiled, for a world that has been made remote: slow, but a debugger can follow."""
        world = self._world
        if board == 0 and world.polls:
            world.head.poll()
        world.has_ticked = run_tick(world.firmware(board), world.boards[board].now_us)

    def serve(self, board: int) -> int:
        return self._world.slots[board].serve(self._world.firmware(board))

    def boot(self, board: int, is_torn: bool) -> None:
        world = self._world
        fresh = world.slots[board].boot(False, is_torn)
        if board:
            rebind(world, "nodes", (*world.nodes[: board - 1], fresh, *world.nodes[board:]))
        else:
            rebind(world, "head", fresh)

    def close(self) -> None:
        pass
