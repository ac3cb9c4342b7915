"""The RTC's backup registers: 32 words that need no erase, and outlast every reset."""

import machine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_RCC_APB1ENR1, _RTCAPBEN = 0x40021058, 1 << 10


def backup_registers() -> "Any":
    """They take only whole words. A NUCLEO has no battery for them, so a power cut clears them."""
    machine.mem32[_RCC_APB1ENR1] |= _RTCAPBEN  # On the G4, MicroPython leaves their clock alone.
    return machine.mem_backup()
