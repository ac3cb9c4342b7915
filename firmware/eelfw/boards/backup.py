"""The RTC's backup registers: 32 words that need no erase, and outlast every reset.

On the G4, MicroPython leaves their clock off. The pin file's SET_BITS starts it.
"""

import machine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def backup_registers() -> "Any":
    """They take only whole words. A NUCLEO has no battery for them, so a power cut clears them."""
    return machine.mem_backup()
