"""What python-can's slcan driver needs around it, so that no frame is misread or lost unsaid."""

import can
from can.interfaces.slcan import slcanBus


class SlcanReader:
    def __init__(self, bus: slcanBus) -> None:
        self.broken_lines = 0
        self._bus, self._port = bus, bus.serialPortOrig
        self._has_begun = False  # The first line after opening may be the end of one.
        # The driver ends a line only at CR, and drops one that begins with LF.
        read = self._port.read
        self._port.read = lambda size=1: read(size).replace(b"\n", b"\r")  # type: ignore[method-assign]

    def recv(self, timeout_s: float) -> can.Message | None:
        """None only if nothing waits: a line that is no frame must not hide those behind it."""
        raw = self._read_line(timeout_s)
        while raw is None and self._port.in_waiting:
            raw = self._read_line(0)
        self._has_begun |= raw is not None
        return raw

    def _read_line(self, timeout_s: float) -> can.Message | None:
        try:
            raw = self._bus.recv(timeout_s)
            if raw is None or raw.is_remote_frame or len(raw.data) == raw.dlc:
                return raw
        except (ValueError, IndexError):
            pass
        except can.CanOperationError as error:
            if not isinstance(error.__cause__, UnicodeDecodeError):
                raise
            self._bus.flush()  # Else the byte stays, and spoils every line.
        self.broken_lines += self._has_begun
        return None
