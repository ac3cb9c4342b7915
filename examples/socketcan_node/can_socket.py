"""A raw SocketCAN socket that serves one of the firmware's CAN ports. Runs on MicroPython."""

import errno
import select
import socket
import struct

from eelfw.core.ports import CanPort

_AF_CAN = 29  # from <linux/can.h> and <linux/can/raw.h>
_CAN_RAW = 1
_SOL_CAN_RAW = 101
_CAN_RAW_FILTER = 1
_EXTENDED_OR_REMOTE = 0xC0000000
_FRAME = "IB3s8s"  # identifier, length, padding, data
_FRAME_BYTES = 16


class CanSocket:
    def __init__(self, index: int, port: CanPort) -> None:
        """`index` is the interface's. The firmware must have set the port's filters already."""
        self._port = port
        self._socket = socket.socket(_AF_CAN, socket.SOCK_RAW, _CAN_RAW)
        # With those flags in its mask, a filter passes only standard data frames.
        filters = b"".join(
            struct.pack("II", port.filter_idents[i], port.filter_masks[i] | _EXTENDED_OR_REMOTE)
            for i in range(port.filter_count)
        )
        self._socket.setsockopt(_SOL_CAN_RAW, _CAN_RAW_FILTER, filters)
        self._socket.bind(struct.pack("HHi16s", _AF_CAN, 0, index, b""))
        self._socket.setblocking(False)
        self._poll = select.poll()
        self._poll.register(self._socket, select.POLLIN)

    def read(self, wait_ms: int) -> "tuple[int, bytes] | None":
        """The next frame's identifier and data, if one comes in time."""
        if not self._poll.poll(wait_ms):
            return None
        ident, length, _, data = struct.unpack(_FRAME, self._socket.recv(_FRAME_BYTES))
        return ident, data[:length]

    def deliver(self, ident: int, data: bytes, stamp_us: int) -> None:
        """What a board's receive interrupt does."""
        frame = self._port.rx.begin(ident, len(data))
        frame.data[: len(data)] = data
        frame.stamp_us = stamp_us
        self._port.rx.push()

    def send_all(self) -> None:
        tx = self._port.tx
        while not tx.is_empty():
            frame = tx.front()
            try:
                self._socket.send(struct.pack(_FRAME, frame.ident, frame.length, b"", frame.data))
            except OSError as error:  # Like a board, drop a frame that finds no free slot.
                if error.errno not in (errno.ENOBUFS, errno.EAGAIN):
                    raise
            tx.pop()
