"""`machine.mem32` and `machine.mem_backup`. Addresses and bits are from ST's stm32g474xx.h."""

import struct

from . import host
from .layout import BACKUP_WORDS

PWR_CR3, UCPD1_DBDIS = 0x40007008, 1 << 14
RCC_AHB2ENR, ADC12EN, ADC345EN = 0x4002104C, 1 << 13, 1 << 14
RCC_APB1ENR1, RTCAPBEN = 0x40021058, 1 << 10
ADC12_CCR, ADC345_CCR = 0x50000308, 0x50000708
VTOR = 0xE000ED08
VECTORS = 0x20000000  # The NUCLEO's build copies the vector table to the start of RAM.
STOCK_HANDLER = 0x08000201  # somewhere in the firmware; for the NMI it only returns
_SYSTEM_VECTORS = 16
_RESERVED_VECTORS = (7, 8, 9, 10, 13)
_CLOCK_ENABLES = {ADC12_CCR: ADC12EN, ADC345_CCR: ADC345EN}
_WORD_MASK = 0xFFFFFFFF

words = {PWR_CR3: 0x8000, RCC_AHB2ENR: 0, RCC_APB1ENR1: RTCAPBEN, VTOR: VECTORS}
words |= {ADC12_CCR: 0, ADC345_CCR: 0}
for _i in range(_SYSTEM_VECTORS):
    words[VECTORS + 4 * _i] = 0 if _i in _RESERVED_VECTORS else STOCK_HANDLER
words.update(host.config["kept"].get("registers", ()))
locked: "set[int]" = set()  # the clock registers of converters that are enabled


class Memory:
    def __getitem__(self, address: int) -> int:
        if address not in words:
            raise NotImplementedError(f"the virtual board has no register at {address:#x}")
        return words[address]

    def __setitem__(self, address: int, value: int) -> None:
        self[address]  # Raises for a register that is not modelled.
        clock = _CLOCK_ENABLES.get(address, 0)
        if words[RCC_AHB2ENR] & clock != clock or address in locked:
            host.violation("a write to {:#x} is lost: its ADC has no clock, or is enabled", address)
        elif address == VTOR:
            raise NotImplementedError("the virtual board's vector table cannot move")
        else:
            words[address] = value & _WORD_MASK


class Backup:
    """The RTC's backup registers. They take whole words, and last until the power goes."""

    def __len__(self) -> int:
        return BACKUP_WORDS

    def __getitem__(self, index: int) -> int:
        self._seek(index)
        word: int = struct.unpack("<I", host.backup.read(4))[0]
        return word if words[RCC_APB1ENR1] & RTCAPBEN else 0

    def __setitem__(self, index: int, word: int) -> None:
        self._seek(index)
        if words[RCC_APB1ENR1] & RTCAPBEN:
            host.backup.write(struct.pack("<I", word & _WORD_MASK))

    def _seek(self, index: int) -> None:
        if not 0 <= index < BACKUP_WORDS:
            raise IndexError("memoryview index out of range")
        host.backup.seek(4 * index)


mem32 = Memory()
