import subprocess
import sys

import pytest

from eelbot.jit import entry, share
from eelfw.queue import FrameQueue


@entry
def push_then_read(queue, slot):
    queue.push(7, 2)
    return queue.ident[slot]


def test_python_and_compiled_code_see_the_same_object():
    queue = share(FrameQueue(3))
    queue.end = 2
    assert push_then_read(queue, 2) == 7
    assert (queue.end, queue.length[2]) == (3, 2)


def test_a_shared_array_cannot_be_rebound():
    with pytest.raises(AttributeError):
        share(FrameQueue(3)).data = bytearray(8)


def test_an_index_out_of_range_in_the_firmware_raises():
    queue = share(FrameQueue(3))
    queue.end = 10
    with pytest.raises(IndexError):
        push_then_read(queue, 0)


def test_the_firmware_imports_nothing_of_the_host():
    script = "import sys, eelfw.node.node, eelfw.head.head; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not [name for name in modules if name.startswith(("eelbot", "numpy", "numba"))]
