"""A power cut in a write to flash, and the non-maskable interrupt that the torn page then raises.

The model takes the worst reading of the reference manual: the interrupt comes again until the
flag is cleared. It runs a handler in RAM itself, and knows the few instructions that one needs.
"""

import struct

from chip import host
from chip.core import NMI, core
from chip.flash import page_cache
from chip.layout import STEP_US
from chip.registers import STOCK_HANDLER, VECTORS, mem32, words

FLASH_ECCR, ECCD = 0x40022018, 1 << 31
NMI_VECTOR = VECTORS + 8
_ECC_FLAGS, _ECCIE = 0xF0000000, 1 << 24
# In the file, this stands for a double word whose programming was cut short, and whose ECC fails.
_TORN = b"\xa5\x00TORN\x00\x5a"
_HALF_PAGE_BYTES = 1024
_RETURN, _NOP = 0x4770, 0xBF00
_LOAD_LITERAL, _STORE, _LOAD = 0b01001, 0b01100, 0b01101  # an instruction's top five bits
_SCRATCH_REGISTERS = 4  # The processor saves r0 to r3 for a handler.


def install(path):
    """The file has three words: the writes so far, the one to cut, and whether that one tears."""
    plan = open(path, "r+b")  # noqa: SIM115
    program, fetch = page_cache._program, page_cache._fetch
    words.setdefault(FLASH_ECCR, 0)

    def program_or_cut():
        plan.seek(0)
        writes, cut_at, tears = struct.unpack("<3i", plan.read(12))
        plan.seek(0)
        plan.write(struct.pack("<i", writes + 1))
        if writes + 1 == cut_at:
            page_cache._put(page_cache._cache[:_HALF_PAGE_BYTES] + _TORN * tears)
            host.stop("cut")
        program()

    def fetch_with_ecc(start, count):
        data = fetch(start, count)
        if _TORN in data:
            raise_ecc_error()
        return data.replace(_TORN, bytes(len(_TORN)))

    page_cache._program, page_cache._fetch = program_or_cut, fetch_with_ecc


def raise_ecc_error() -> None:
    """Returns only if the handler clears the flag."""
    words[FLASH_ECCR] |= ECCD
    if words[NMI_VECTOR] != STOCK_HANDLER and words[NMI_VECTOR] & 1:
        _run(words[NMI_VECTOR] - 1)
    if words[FLASH_ECCR] & ECCD:
        host.violation("a torn page of flash was read, and the board hangs in its NMI")
        core.level = NMI
        while True:
            core.wait(STEP_US)


def _run(address: int) -> None:
    registers = [0] * _SCRATCH_REGISTERS
    while (instruction := mem32[address & ~3] >> 8 * (address & 2) & 0xFFFF) != _RETURN:
        kind, base, offset = instruction >> 11, instruction >> 3 & 7, 4 * (instruction >> 6 & 31)
        if kind == _LOAD_LITERAL:
            registers[instruction >> 8 & 7] = mem32[(address + 4 & ~3) + 4 * (instruction & 0xFF)]
        elif kind == _LOAD:
            registers[instruction & 7] = mem32[registers[base] + offset]
        elif kind == _STORE and registers[base] + offset == FLASH_ECCR:  # A one clears a flag.
            value = registers[instruction & 7]
            words[FLASH_ECCR] = words[FLASH_ECCR] & _ECC_FLAGS & ~value | value & _ECCIE
        elif kind == _STORE:
            mem32[registers[base] + offset] = registers[instruction & 7]
        elif instruction != _NOP:
            raise NotImplementedError(f"the virtual board has no instruction {instruction:#06x}")
        address += 2
