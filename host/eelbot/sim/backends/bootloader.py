"""The compiled firmware behind a model of the loader, so that a simulated robot can be updated.

The slots and the updater are the firmware's own. Whatever image a board boots, it runs this
checkout's code, and takes only its version and its settings from the image.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from eelbot.model.robot.carried import CARRIED, carried_robot, minimal_image, unpacked
from eelbot.model.robot.settings import board_settings
from eelfw.core.can import codes
from eelfw.core.update.updater import Updater
from eelfw.service import slots as layout
from eelfw.service.flash import PAGE_BYTES
from eelfw.service.slots import Slots
from eelfw.service.update import UpdateService

from ..electronics.board import PAGE_WRITE_NS
from ..world import World
from .compiled import CompiledBackend

_IMPORT_NS = 1.5e9  # assumed: to check a slot's hash, unpack it and import it
_REPLY_NS = 50e6  # for the last frames to leave
_TRIAL_NS = 30e9
_UPDATER_WATCHDOG_NS = 4e9
_MPY_FORMAT = 0x1F06  # .mpy 6.3 for armv7emsp


class BootloaderBackend(CompiledBackend):
    """A board with no boot record starts its firmware at once, until it is first updated."""

    def __init__(self, world: World, node: int) -> None:
        super().__init__(world, node)
        self._updater: Updater | None = None
        self._on_timer: Callable[[], None] = self._reset
        self._robot_watchdog_ns = self.board.watchdog_ns
        self._has_lost_input = False  # A write to flash has masked the head's UART.

    def install(self, image: bytes) -> None:
        """Make an image the board's active version, in no time."""
        slots = self._slots()
        for at in range(0, len(image), PAGE_BYTES):
            slots.write_page(at // PAGE_BYTES, image[at : at + PAGE_BYTES])
        slots.switch()
        slots.request_boot(layout.UNPLANNED)

    def boot(self) -> None:
        self._updater, self.board.watchdog_ns = None, self._robot_watchdog_ns
        self.world.ticks[self.node].address = self.tick_address
        if self._is_blank():
            super().boot()
            return
        if self.board.is_torn:
            self.mcu.flash.tear()
        slots = self._slots()
        with self._stalled_by_writes():
            chosen, mode = slots.choose(self.mcu.io.reset_cause == codes.RESET_POWER_ON)
        self.board.is_hung = True  # No tick runs until the image is imported.
        if chosen >= 0 and (version := slots.version(chosen)) is not None:
            self._configure(slots, chosen)
            self._after(_IMPORT_NS, lambda: self._start(slots, version, mode))

    def tick(self) -> None:
        """The updater runs as plain Python."""
        if not self._updater:
            super().tick()
            return
        if self._has_lost_input:
            self.world.line.lose_input(self.world.due_ns)
            self.mcu.serial.rx_length, self._has_lost_input = 0, False
        self._updater.tick(self.board.now_us)
        if self.world.transmits:
            self._updater.link.transmit()

    def serve(self) -> None:
        if self.world.due_ns >= self.board.timer_ns:
            self.board.timer_ns = math.inf
            self._on_timer()
        elif self._updater:
            with self._stalled_by_writes():
                self._update_service.serve()
            if self._updater.is_finished and self.board.timer_ns == math.inf:
                self._after(_REPLY_NS, self._reset)
        else:
            had_asked = self.mcu.io.wants_updater
            super().serve()
            if self.mcu.io.wants_updater and not had_asked:
                self._after(_REPLY_NS, self._request_updater)

    def _configure(self, slots: Slots, chosen: int) -> None:
        """The simulated body cannot change, so settings for another size are not taken."""
        place, own = slots.files(chosen).get(CARRIED), self.world.robot
        robot = carried_robot(unpacked(slots.read(chosen, *place))) if place else own
        sizes = {(one.vertebrae, one.vertebrae_per_node) for one in (robot, own)}
        self.mcu.configure(*board_settings(robot if len(sizes) == 1 else own, self.node))

    def _start(self, slots: Slots, version: int, mode: int) -> None:
        mcu = self.mcu
        self.board.is_hung, mcu.io.firmware_digest = False, version & 0xFFFF
        if mode != layout.UNPLANNED:
            mcu.io.reset_cause = codes.RESET_POWER_ON
        if self.node == 0:
            self.world.line.lose_input(self.world.due_ns)
        if mode == layout.UPDATER:
            self._updater = Updater(mcu.io, mcu.serial, self.node)
            self._update_service = UpdateService(self._updater, slots, version)
            self._updater.mpy_format, self.board.watchdog_ns = _MPY_FORMAT, _UPDATER_WATCHDOG_NS
            self.world.ticks[self.node].address = 0
            return
        mcu.boot(False, False)
        if slots.is_on_trial:
            self._after(_TRIAL_NS, self._reset)

    def _request_updater(self) -> None:
        if self._is_blank():
            self.install(minimal_image(self.world.robot, self.node, self.mcu.io.firmware_digest))
        with self._stalled_by_writes():
            self._slots().request_boot(layout.UPDATER)
        self._after(PAGE_WRITE_NS, self._reset)

    def _is_blank(self) -> bool:
        return not any(self.mcu.flash.pages[layout.RECORD_PAGE : layout.FIRST_SLOT_PAGE])

    def _slots(self) -> Slots:
        return Slots(self.mcu.flash, layout.NODE if self.node else layout.HEAD)

    @contextmanager
    def _stalled_by_writes(self) -> Iterator[None]:
        before = self.mcu.flash.writes
        yield
        if pages := self.mcu.flash.writes - before:
            self.board.write_flash(pages, self.world.due_ns)
            self._has_lost_input = self.node == 0

    def _reset(self) -> None:
        self.board.reset(codes.RESET_HARD, self.world.due_ns)

    def _after(self, wait_ns: float, action: Callable[[], None]) -> None:
        self.board.timer_ns, self._on_timer = self.world.due_ns + wait_ns, action
