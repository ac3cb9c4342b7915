"""Keep the simulator's idle copy of a board's firmware as up to date as its `StatusFeed` needs."""

from eelfw.core.can import codes
from eelfw.core.can.frame import Frame
from eelfw.core.can.messages import HeadMoreWarnings, HeadStatus, HeadWarnings, NodeStatus

from ..world import World


class Twin:
    def __init__(self, world: World, node: int) -> None:
        self._frame = Frame()
        self._messages: dict[int, HeadStatus | HeadWarnings | HeadMoreWarnings | NodeStatus] = (
            {codes.NODE_STATUS + node: world.nodes[node - 1].status}
            if node
            else {
                codes.HEAD_STATUS: world.head.status,
                codes.HEAD_WARNINGS: world.head.warnings,
                codes.HEAD_MORE_WARNINGS: world.head.more_warnings,
            }
        )

    def hear(self, ident: int, data: bytes) -> None:
        """A frame that the virtual board has sent."""
        if ident in self._messages:
            self._frame.data[: len(data)], self._frame.length = data, len(data)
            self._messages[ident].unpack(self._frame)
