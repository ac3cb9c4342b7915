"""The updater's work on the flash: write the idle slot, and try or confirm what it holds."""

import sys

from ..core.can import codes
from ..core.update.image import WORD_BYTES
from ..core.update.updater import BEGIN_TRIAL, FINISH, NO_JOB, WRITE_PAGE
from .flash import PAGE_BYTES
from .slots import ROBOT, SLOT_PAGES, Slots

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.update.updater import Updater


class UpdateService:
    """Make it before the updater's first tick. `version` is that of the bundle that runs."""

    def __init__(self, updater: "Updater", slots: Slots, version: int) -> None:
        self._updater = updater
        self._slots = slots
        self._pages_written = 0
        updater.phase = codes.PHASE_ON_TRIAL if slots.is_on_trial else codes.PHASE_IDLE
        updater.version_low, updater.version_high = version & 0xFFFF, version >> 16
        updater.mpy_format = getattr(sys.implementation, "_mpy", 0) & 0xFFFF
        updater.slot_words = SLOT_PAGES * PAGE_BYTES // WORD_BYTES

    def serve(self) -> None:
        """Do the updater's job. Call it whenever `io.wants_service` is set."""
        updater = self._updater
        updater.io.wants_service = False
        if updater.job == FINISH:
            self._finish()
            return
        try:
            if updater.job == WRITE_PAGE:
                updater.phase = self._write_page()
            elif updater.job == BEGIN_TRIAL:
                is_kept = self._slots.begin_trial()
                updater.phase = codes.PHASE_TO_BE_TRIED if is_kept else codes.PHASE_BAD_FLASH
            else:
                is_kept = self._slots.switch()
                updater.phase = codes.PHASE_CONFIRMED if is_kept else codes.PHASE_BAD_FLASH
        except OSError:
            updater.phase = codes.PHASE_BAD_FLASH
        updater.job = NO_JOB

    def _write_page(self) -> int:
        """Return the next phase. After a part's last page, it writes nothing."""
        image, slots, idle = self._updater.image, self._slots, 1 - self._slots.active
        in_slot = self._pages_written * PAGE_BYTES
        in_part = in_slot - image.first_word * WORD_BYTES
        if in_part < image.part_words * WORD_BYTES:
            data = bytes(memoryview(image.part)[in_part : in_part + PAGE_BYTES])
            slots.write_page(self._pages_written, data)
            self._pages_written += 1
            is_kept = slots.read(idle, in_slot, PAGE_BYTES) == data
            return codes.PHASE_WRITING if is_kept else codes.PHASE_BAD_FLASH
        if image.next_part():
            return codes.PHASE_RECEIVING
        version = slots.version(idle)
        if version is None:
            return codes.PHASE_BAD_IMAGE
        self._updater.written_low = version & 0xFFFF
        return codes.PHASE_WRITTEN

    def _finish(self) -> None:
        if not self._slots.is_on_trial:  # There, asking for the robot would prolong the trial.
            try:  # noqa: SIM105 (MicroPython has no contextlib)
                self._slots.request_boot(
                    ROBOT
                )  # Otherwise the firmware takes the restart for a fault.
            except OSError:
                pass
        self._updater.is_finished = True
