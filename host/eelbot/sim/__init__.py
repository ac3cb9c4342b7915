"""The simulator: the real firmware on models of the boards, the buses and the body in water.

simulation.py   `Simulation`: plays a scenario's commands and faults; start reading here
world/          the compiled lock-step loop, and what it records
physics/        the body, the water, the motors and the battery
electronics/    the boards' peripherals, the CAN buses, the serial link and the sensors
backends/       the ways to run a board's firmware in that world
virtual/        the virtual board: a model of the STM32 chip, on a real MicroPython
runner/         a whole run, with its summary and its folder
realtime.py     paces a simulation to the wall clock, and bridges it to real CAN buses
jit/            compiles the world's classes with numba; `cache.py` says when that is redone
"""
