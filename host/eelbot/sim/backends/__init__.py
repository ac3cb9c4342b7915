"""The ways to run a board's firmware in the simulated world. Each is a `Backend` for one board.

    base.py          plain Python, which a debugger can step through
    compiled.py      machine code
    bootloader.py    machine code, with a model of the loader for `eel update`; the default
    micropython.py   the source on a real MicroPython, in another process
    virtual.py       a flashed bundle on a virtual board
    hardware.py      a real board, on a CAN adapter or a serial port

Give one to `Simulation(backend=...)` for all boards, or to `Simulation.swap_in` for some.
"""
