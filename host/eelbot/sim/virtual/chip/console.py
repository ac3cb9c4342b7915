"""The UART to the ST-LINK's USB port, which carries the REPL."""

from . import host
from .hints import Any

_CTRL_C = 3


class Console:
    def __init__(self) -> None:
        self.interrupt_char = -1
        self.is_interrupted = False
        self.unread = bytearray(bytes.fromhex(host.config["kept"].get("unread", "")))
        self._bytes = bytearray(256)
        self._read = __import__("ffi").open(None).func("i", "read", "ipi")  # as much as there is
        self._poll = host.select.poll()
        self._poll.register(host.sys.stdin, host.select.POLLIN)

    def allow_ctrl_c(self, is_allowed: bool) -> None:
        self.interrupt_char = _CTRL_C if is_allowed else -1
        self.is_interrupted = False

    def listen(self, timeout_ms: int) -> None:
        while self._has_input(timeout_ms):
            timeout_ms = 0
            with host.free_heap:
                count = self._read(0, self._bytes, len(self._bytes))
                if not count:
                    host.exit_process()
                received = bytes(self._bytes[: max(count, 0)])
                if self.interrupt_char >= 0 and (key := bytes([self.interrupt_char])) in received:
                    self.is_interrupted, received = True, received.replace(key, b"")
                self.unread.extend(received)

    def write_raw(self, data: bytes) -> None:
        """Printed text gains a carriage return before each line feed; this does not."""
        with host.free_heap:
            host.notify("raw", bytes(data).hex())

    def print_exception(self, error: BaseException, file: Any = None) -> None:
        """Without the model's own frames."""
        with host.free_heap:
            whole = host.io.StringIO()
            host.sys.print_exception(error, whole)
            lines = whole.getvalue().split("\n")
            text = "\n".join(line for line in lines if 'File "chip/' not in line)
        print(text, end="", file=file)

    def _has_input(self, timeout_ms: int) -> bool:
        for _ in self._poll.ipoll(timeout_ms):
            return True
        return False


console = Console()
