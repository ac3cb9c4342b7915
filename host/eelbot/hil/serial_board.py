"""The host's end of the serial protocol of `eelfw.boards.node.rig`: one line each way per tick."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import Self

import serial

from eelbot.common.errors import EelError
from eelbot.deploy.repl import Repl, device_of, last_line
from eelfw.boards.node.rig_lines import FROM_BOARD, READY, TO_BOARD, pack, unpack
from eelfw.core.ports import MotorPort

_BAUD = 115200
_PROMPT_S = 10.0
_ANSWER_S = 5.0
_RAW_REPL, _RUN, _CTRL_C, _FRIENDLY_REPL = b"\r\x01", b"\x04", b"\x03", b"\x02"
_START = b"""import eelboot
boot = eelboot.mount()
from eelfw.boards.node.rig import run_rig
run_rig(boot)"""


class SerialBoard:
    """Constructing it stops the board's own firmware, which leaves its drivers disabled."""

    def __init__(self, node: int, port: str, stop: threading.Event) -> None:
        self._name = f"node {node} on {port}"
        self._unread = b""
        try:
            Repl(port, stop).wake(_PROMPT_S)
            self._line = serial.Serial(
                device_of(port), _BAUD, timeout=_ANSWER_S, write_timeout=_ANSWER_S, exclusive=True
            )
        except (EelError, OSError) as error:
            raise EelError(f"{self._name}: {error}") from None
        self.write: Callable[[bytes], object] = self._line.write
        self.read: Callable[[], bytes] = lambda: self._line.read(self._line.in_waiting or 1)

    @classmethod
    @contextlib.contextmanager
    def started(cls, node: int, port: str, stop: threading.Event) -> Iterator[Self]:
        """Run the rig program on the board. Afterwards it stays at its prompt until it is reset."""
        board = cls(node, port, stop)
        try:
            board._send(_RAW_REPL + _START + _RUN)
            while not (line := board._read_line()).endswith(READY):
                if "Error" in line:
                    raise EelError(f"{board._name}: {last_line(line)}; use eel flash")
            yield board
        finally:
            with contextlib.suppress(OSError), board._line:
                board._line.write(_CTRL_C + _FRIENDLY_REPL)

    def begin_tick(self, now_us: int, broadcast_us: int, motors: MotorPort) -> None:
        values = now_us, broadcast_us, motors.supply_adc, *motors.counts, *motors.current_adc
        self._send(pack(TO_BOARD, *values).encode() + b"\n")

    def finish_tick(self, now_us: int, motors: MotorPort) -> None:
        line = self._read_line()
        try:
            at_us, enabled, *duties = unpack(FROM_BOARD, line)
        except ValueError:
            raise EelError(f"{self._name}: {self._describe_failure(line)}") from None
        if at_us != now_us:
            raise EelError(f"{self._name}: it answered for another tick")
        motors.enabled = bool(enabled)
        duty_q12 = motors.duty_q12
        for channel, duty in enumerate(duties):
            duty_q12[channel] = duty

    def _describe_failure(self, line: str) -> str:
        if "Traceback" not in line:
            return f"it sent a damaged line: {last_line(line)}"
        while (line := self._read_line()).startswith(" "):
            pass
        return f"it stopped: {last_line(line)}"

    def _send(self, data: bytes) -> None:
        try:
            self.write(data)
        except OSError as error:
            raise EelError(f"{self._name}: lost the port: {error}") from None

    def _read_line(self) -> str:
        while b"\n" not in self._unread:
            try:
                data = self.read()
            except OSError as error:
                raise EelError(f"{self._name}: lost the port: {error}") from None
            if not data or len(self._unread) > 4096:
                raise EelError(f"{self._name}: no answer in time")
            self._unread += data
        line, _, self._unread = self._unread.partition(b"\n")
        return line.decode(errors="replace").rstrip()
