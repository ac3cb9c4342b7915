"""The `cpython` runtime: the world calls the compiled ticks, and the main loop's work runs here."""

from .world import World


class LocalFirmware:
    def __init__(self, world: World) -> None:
        self._world = world

    def tick(self, board: int) -> None:
        """Uncompiled, for a world that has been made remote: slow, but a debugger can follow."""
        world = self._world
        world.slots[board].firmware.tick(world.boards[board].now_us)
        if board == 0 and world.polls:
            world.head.link.transmit()
        world.has_ticked = True

    def serve(self, board: int) -> int:
        return self._world.slots[board].serve()

    def boot(self, board: int, is_torn: bool) -> None:
        self._world.slots[board].boot(False, is_torn)

    def close(self) -> None:
        pass
