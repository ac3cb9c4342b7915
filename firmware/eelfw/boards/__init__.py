"""The board layer: serves `core/ports.py` with MicroPython's `machine` and `pyb` on an STM32.

Compiled: `programs.py`, each role's `program.py`, `board.py`, `bus.py`, `motors.py`, and all of
`head/`. An attribute that their constructors leave at None is one of MicroPython's drivers, which
`wiring.py` binds at boot. Everything else is interpreted, and begins in `start.py`.
"""
