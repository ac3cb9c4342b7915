"""Survive reading a page of flash that a power cut tore.

Such a page can fail its error correction (ECC). The read then sets a flag and raises the
non-maskable interrupt (NMI). MicroPython's handler leaves the flag set, so the board may never get
out of it. Ours clears the flag and returns. The read gives wrong bytes, which the page's checksum
rejects. This has run under emulation, but never on a board.
"""

from machine import mem32

_VTOR = 0xE000ED08  # holds the address of the vector table
_RAM_START, _RAM_END = 0x20000000, 0x20020000
_NMI_VECTOR_AT = 0x08
_UNUSED_VECTORS_AT = 0x1C  # The Cortex-M4 never reads the four entries from here on.
_THUMB_BIT = 1
_ECC_HANDLER = (
    0x6801_4802,  # ldr r0, [pc, #8]; ldr r1, [r0]
    0x6801_6001,  # str r1, [r0], since a one clears a flag; ldr r1, [r0], to wait for the write
    0xBF00_4770,  # bx lr; nop
    0x4002_2018,  # the address of FLASH_ECCR
)


def tolerate_torn_pages() -> None:
    """Call this before the first read. It holds until the next hard reset.

    MicroPython for this board keeps its vector table in RAM. The handler goes into that table
    too, where neither the garbage collector nor a soft reset can take it away.
    """
    table = mem32[_VTOR]
    if _RAM_START <= table < _RAM_END:
        for i, word in enumerate(_ECC_HANDLER):
            mem32[table + _UNUSED_VECTORS_AT + 4 * i] = word
        mem32[table + _NMI_VECTOR_AT] = table + _UNUSED_VECTORS_AT + _THUMB_BIT
