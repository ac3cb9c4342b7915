"""The interface between the simulated world and one board's firmware."""

from ..world import World


class Backend:
    """The world calls `boot`, `tick` and `serve` when they are due.

    This base class runs the firmware as plain Python: slowly, but a debugger can step through it.
    """

    tick_address = 0  # of machine code that the loop calls in place of `tick`, if there is any

    def __init__(self, world: World, node: int) -> None:
        self.world, self.node = world, node
        self.board, self.mcu = world.boards[node], world.mcus[node]

    def boot(self) -> None:
        """Start the firmware afresh, after a reset."""
        self.mcu.boot(False, self.board.is_torn)

    def tick(self) -> None:
        """Run one millisecond: read the inputs in `mcu.io`, and fill its outputs."""
        self.mcu.firmware.tick(self.board.now_us)
        if self.world.transmits:
            self.world.head.link.transmit()

    def serve(self) -> None:
        """Do the main loop's work: the firmware wants service, or `board.timer_ns` has come."""
        self.board.write_flash(self.mcu.serve(), self.world.due_ns)

    def close(self) -> None:
        """Release any process or port."""
