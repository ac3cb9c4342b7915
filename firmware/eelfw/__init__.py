"""Firmware of the eel robot, for MicroPython 1.29. The simulator runs these same files."""
