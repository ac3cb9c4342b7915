"""Additions to the virtual chip that only tests need. They run on MicroPython, before it boots."""
