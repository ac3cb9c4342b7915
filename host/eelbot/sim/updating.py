"""A simulated robot whose boards boot from their slots, and run the real updater.

Whatever image a board boots, it runs this checkout's firmware; the image gives it its version and
its robot file's settings. `eelbot.sim.virtual` has boards that run the image itself.
"""

from collections.abc import Callable

from eelbot.deploy.bundle import ROLES, Bundle, role_of
from eelbot.model.robot import Robot
from eelbot.model.robot.carried import CARRIED, carried_file, carried_robot, own_pin_text, unpacked
from eelbot.model.robot.settings import board_settings
from eelbot.model.scenario import Scenario
from eelfw.core.can import codes
from eelfw.core.update.updater import Updater
from eelfw.service import slots as layout
from eelfw.service.flash import PAGE_BYTES, Flash
from eelfw.service.slots import Slots
from eelfw.service.update import UpdateService

from .electronics.drivers import STEP_NS
from .local import LocalFirmware
from .simulation import Simulation
from .world import World

PAGE_WRITE_MS = 43  # as the simulator's boards have it
_IMPORT_MS = 1500  # assumed: to check a slot's hash, unpack it and import it
_REPLY_MS = 50  # for the last frames to leave
_TRIAL_MS = 30_000
_SOONEST_MS = 10  # No timer is set for less.
_MPY_FORMAT = 0x1F06  # .mpy 6.3 for armv7emsp


def install(flash: Flash, node: int, bundle: Bundle) -> None:
    """Make that bundle the board's lasting version, at once."""
    slots, image = Slots(flash, ROLES[role_of(node)]), bundle.image(role_of(node))
    for at in range(0, len(image), PAGE_BYTES):
        slots.write_page(at // PAGE_BYTES, image[at : at + PAGE_BYTES])
    slots.switch()
    slots.request_boot(layout.UNPLANNED)


class UpdatableSimulation(Simulation):
    """A board with no bundle is as in a plain simulation, until it is asked for its updater."""

    def __init__(self, robot: Robot, scenario: Scenario) -> None:
        self._loader: _Loader | None = None
        super().__init__(robot, scenario)
        self.firmware = self._loader = _Loader(self.world, robot)

    def advance(self, until_ms: int) -> None:
        while self.world.now_ms < until_ms:
            due_ms = self._loader.run_timers() if self._loader else until_ms
            super().advance(min(until_ms, due_ms))


class _Loader(LocalFirmware):
    """Stands for a real board's loader and board layer."""

    def __init__(self, world: World, robot: Robot) -> None:
        super().__init__(world)
        self._robot = robot
        self._updaters: dict[int, tuple[Updater, UpdateService]] = {}
        self._timers: dict[int, tuple[int, Callable[[], None]]] = {}
        self._has_lost_input = False  # The head's UART has just been masked by a write.

    def run_timers(self) -> int:
        """Return when to call this again."""
        now_ms = self._world.now_ms
        for node, (due_ms, action) in list(self._timers.items()):
            if due_ms <= now_ms:
                del self._timers[node]
                if not self._world.boards[node].is_down:
                    action()
        return min([now_ms + _SOONEST_MS, *(due_ms for due_ms, _ in self._timers.values())])

    def boot(self, board: int, is_torn: bool) -> None:
        slot, hardware = self._world.slots[board], self._world.boards[board]
        self._updaters.pop(board, None)
        self._timers.pop(board, None)
        if self._is_blank(board):
            super().boot(board, is_torn)
            return
        if is_torn:
            slot.flash.tear()
        slots, writes = self._slots(board), slot.flash.writes
        chosen, mode = slots.choose(slot.io.reset_cause == codes.RESET_POWER_ON)
        self._stall(board, writes)
        hardware.is_remote, hardware.is_hung = False, True  # No tick runs until it starts.
        if (version := slots.version(chosen) if chosen >= 0 else None) is not None:
            self._configure(board, slots, chosen)
            self._after(board, _IMPORT_MS, lambda: self._start(board, slots, version, mode))

    def serve(self, board: int) -> int:
        io = self._world.slots[board].io
        had_asked, pages = io.wants_updater, super().serve(board)
        if io.wants_updater and not had_asked:
            self._after(board, _REPLY_MS, lambda: self._request_updater(board))
        return pages

    def tick(self, board: int) -> None:
        world, slot, (updater, service) = (
            self._world,
            self._world.slots[board],
            self._updaters[board],
        )
        world.has_ticked = False  # Never fed, the watchdog never starts: the updater's is lenient.
        if board == 0 and self._has_lost_input:
            world.line.lose_input(world.now_ms * STEP_NS)
            slot.serial.rx_length, self._has_lost_input = 0, False
        updater.tick(world.boards[board].now_us)
        if board == 0 and world.polls:
            updater.link.transmit()
        if slot.io.wants_service:
            writes = slot.flash.writes
            service.serve()
            self._stall(board, writes)
        if updater.is_finished and board not in self._timers:
            self._after(board, _REPLY_MS, lambda: self._reset(board))

    def _configure(self, board: int, slots: Slots, chosen: int) -> None:
        """The body stays as it is, so settings for another size are not taken."""
        place, own = slots.files(chosen).get(CARRIED), self._robot
        robot = carried_robot(unpacked(slots.read(chosen, *place))) if place else own
        fits = (robot.vertebrae, robot.vertebrae_per_node) == (
            own.vertebrae,
            own.vertebrae_per_node,
        )
        self._world.slots[board].configure(*board_settings(robot if fits else own, board))

    def _start(self, board: int, slots: Slots, version: int, mode: int) -> None:
        world = self._world
        slot, hardware = world.slots[board], world.boards[board]
        hardware.is_hung, slot.io.firmware_digest = False, version & 0xFFFF
        if mode != layout.UNPLANNED:
            slot.io.reset_cause = codes.RESET_POWER_ON
        if board == 0:
            world.line.lose_input(world.now_ms * STEP_NS)
        if mode == layout.UPDATER:
            updater = Updater(slot.io, slot.serial, board)
            self._updaters[board] = updater, UpdateService(updater, slots, version)
            updater.mpy_format, hardware.is_remote = _MPY_FORMAT, True
            return
        super().boot(board, False)
        if slots.is_on_trial:
            self._after(board, _TRIAL_MS, lambda: self._reset(board))

    def _request_updater(self, board: int) -> None:
        slot = self._world.slots[board]
        if self._is_blank(board):
            files = {CARRIED: carried_file(self._robot, own_pin_text(self._robot))}
            bare = Bundle(slot.io.firmware_digest, None, dict.fromkeys(ROLES, files), {})
            install(slot.flash, board, bare)
        writes = slot.flash.writes
        self._slots(board).request_boot(layout.UPDATER)
        self._stall(board, writes)
        self._after(board, PAGE_WRITE_MS, lambda: self._reset(board))

    def _is_blank(self, board: int) -> bool:
        return not any(
            self._world.slots[board].flash.pages[layout.RECORD_PAGE : layout.FIRST_SLOT_PAGE]
        )

    def _slots(self, board: int) -> Slots:
        return Slots(self._world.slots[board].flash, ROLES[role_of(board)])

    def _stall(self, board: int, writes_before: int) -> None:
        world = self._world
        if pages := world.slots[board].flash.writes - writes_before:
            world.boards[board].write_flash(pages, world.now_ms * STEP_NS)
            self._has_lost_input |= board == 0

    def _reset(self, board: int) -> None:
        self._world.boards[board].reset(codes.RESET_HARD, self._world.now_ms * STEP_NS)

    def _after(self, board: int, wait_ms: int, action: Callable[[], None]) -> None:
        self._timers[board] = self._world.now_ms + wait_ms, action
