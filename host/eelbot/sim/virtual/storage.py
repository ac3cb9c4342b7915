"""What a virtual board keeps while no process runs it: its flash, and its backup registers."""

import os
import struct
import tempfile
from pathlib import Path

from eelbot.common.errors import InputError

from .chip.layout import BACKUP_AT, BACKUP_WORDS

_FLASH_BYTES = 160 * 1024


class Storage:
    def __init__(self, folder: Path) -> None:
        self.flash = Path(folder).resolve() / "flash.bin"
        self.flash.parent.mkdir(parents=True, exist_ok=True)
        if not self.flash.exists():
            self.flash.write_bytes(b"\xff" * _FLASH_BYTES)
        if self.flash.stat().st_size != _FLASH_BYTES:
            raise InputError(f"{self.flash}: a board's flash has {_FLASH_BYTES} bytes")
        self.lasting = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self.lasting.write(bytes(BACKUP_AT + 4 * BACKUP_WORDS))  # as `chip/layout.py` has it

    @property
    def page_writes(self) -> int:
        return int(struct.unpack("<i", os.pread(self.lasting.fileno(), 4, 0))[0])

    def plan_cut(self, nth_write: int, tears_word: bool) -> None:
        plan = struct.pack("<2i", self.page_writes + nth_write, tears_word)
        os.pwrite(self.lasting.fileno(), plan, 4)

    def lose_backup(self) -> None:
        """A NUCLEO has no battery for its backup registers."""
        os.pwrite(self.lasting.fileno(), bytes(4 * BACKUP_WORDS), BACKUP_AT)

    def close(self) -> None:
        self.lasting.close()
