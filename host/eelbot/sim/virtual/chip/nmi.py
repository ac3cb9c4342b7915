"""The non-maskable interrupt that follows a read of flash with an error that ECC cannot correct.

The model takes the worst reading of the reference manual: the interrupt comes again until the
flag is cleared. It runs a handler in RAM itself, and knows the few instructions that one needs.
"""

from . import host
from .core import NMI, core
from .layout import STEP_US
from .registers import ECCD, FLASH_ECCR, NMI_VECTOR, STOCK_HANDLER, mem32, words

_RETURN, _NOP = 0x4770, 0xBF00
_LOAD_LITERAL, _STORE, _LOAD = 0b01001, 0b01100, 0b01101  # an instruction's top five bits
_SCRATCH_REGISTERS = 4  # The processor saves r0 to r3 for a handler.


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
        elif kind == _STORE:
            mem32[registers[base] + offset] = registers[instruction & 7]
        elif instruction != _NOP:
            raise NotImplementedError(f"the virtual board has no instruction {instruction:#06x}")
        address += 2
