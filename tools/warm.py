"""Fill the cache: the compiled simulator, and MicroPython if there is none on PATH."""

from eelbot import simulate
from eelbot.sim.micropython import choose_interpreter

choose_interpreter("micropython", may_install=True)
simulate({"duration_s": 0.01})
