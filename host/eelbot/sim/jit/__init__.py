"""Compile plain Python classes and functions with numba, and keep the machine code on disk.

numba's own `jitclass` cannot be cached.

    @entry                    # a compiled function that Python may call
    def run(body, steps):
        for _ in range(steps):
            body.step()       # Methods and functions compile as they are called.

    run(share(Body()), 1000)

Compiled code cannot allocate: classes make their arrays in `__init__`, which is never compiled.
"""

from .functions import compiled_for, entry
from .lowering import call_entry
from .objects import buffer_of, rebind, share

__all__ = ["buffer_of", "call_entry", "compiled_for", "entry", "rebind", "share"]
