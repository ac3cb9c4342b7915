"""A model of the STM32G474 and of MicroPython's stm32 port. It runs on unix MicroPython.

It follows that port's documents and source, never our board layer, which it is there to test.
A call that a hard interrupt may make on the real port allocates nothing here either.
`boot.py` is the entry, `core.py` keeps the time, and most other modules are one peripheral each.
"""
