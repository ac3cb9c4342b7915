"""Start each board's firmware. This file also runs on MicroPython, so it imports no host code."""

from eelfw.board import Io, Sensors, SerialPort
from eelfw.head.head import Head
from eelfw.node.node import Node


def boot_head(settings: "dict[str, int]", motors: "list[dict[str, int]]", zeroed: bool) -> Head:
    head = Head(Io(), SerialPort(), Sensors(), settings, motors)
    if zeroed:
        head.zero()
    return head


def boot_node(settings: "dict[str, int]", motors: "list[dict[str, int]]", zeroed: bool) -> Node:
    node = Node(Io(), settings, motors)
    if zeroed:
        node.zero()
    return node
