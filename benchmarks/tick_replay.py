"""Runs on MicroPython for `tick_instructions.py`: replays a board's recorded ticks.

A system call before and after each tick marks it in the emulator's trace.
"""

import json
import os
from array import array

import micropython
from worker import Parcel

import firmware


def idle(now_us):
    pass


def main():
    with open("plan.json") as file:
        plan = json.load(file)
    board = firmware.Slot(*plan["settings"]).boot(True, False)
    state, inputs = Parcel(board, plan["state"]), Parcel(board, plan["in"])
    header = array("i", [0])
    with open("ticks.bin", "rb") as ticks:
        state.receive(ticks)
        tick = idle  # The first pair of marks measures the marks themselves.
        while True:
            now_us = header[0]
            os.chdir(".")
            micropython.heap_lock()
            tick(now_us)
            micropython.heap_unlock()
            os.chdir(".")
            if not ticks.readinto(header):
                break
            inputs.receive(ticks)
            tick = board.tick
    with open("end.bin", "wb") as end:
        end.write(state.pack())


main()
