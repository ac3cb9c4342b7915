"""The model of the chip and of MicroPython's stm32 port. It runs on unix MicroPython.

It follows that port's documents and source, never our board layer, whose oracle it is. A call that
a hard interrupt may make on the real port allocates nothing here either.
"""
