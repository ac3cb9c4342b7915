"""Drive a board's MicroPython REPL on a serial port, through mpremote, with a timeout on all."""

import contextlib
import math
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import serial
from serial.tools.list_ports import comports

from eelbot.common.errors import EelError, InputError
from eelbot.common.interrupts import Interrupted
from eelbot.live.transport.ports import plain_name, why_not_open

RUNNING = "eel: running"  # what the firmware prints once it is up
_BAUD = 115200
_POLL_S = 0.02
_PROMPT_RETRY_S = 0.2
_INTERRUPT_S = 1.5  # A second Ctrl-C must not land in the firmware's handling of the first.
_MOST_TEXT = 4096
_RESET = "import machine; machine.reset()"


class ScriptError(EelError):
    """mpremote ended with a failure, its own or a script's."""

    def __init__(self, printed: str) -> None:
        super().__init__(last_line(printed).removeprefix("OSError: ") or "mpremote failed")
        self.printed = printed


def check_port(port: str) -> None:
    """Refuse what would leave the choice of a device to mpremote, or is none."""
    is_shortcut = len(port) == 2 and port[0] in "auc" and port[1].isdigit()
    if port in ("auto", "list", "+", "id:") or is_shortcut or port[:1] in ("", "-"):
        cause = "names no one device"
    elif "://" in port or port.startswith("port:") or not port.isprintable():
        cause = "is not a serial port's name"
    else:
        return
    advice = "give its path, such as /dev/ttyACM0 or COM5, or id:SERIAL"
    raise InputError(f"port {port!r} {cause}: {advice}")


def device_of(port: str) -> str:
    if not port.startswith("id:"):
        return plain_name(port)
    found = [one.device for one in comports() if one.serial_number == port.removeprefix("id:")]
    if len(found) != 1:
        raise EelError(f"{len(found) or 'no'} serial ports have that serial number")
    return str(found[0])


class Repl:
    """Every method raises EelError, or Interrupted soon after `stop` is set."""

    def __init__(self, port: str, stop: threading.Event) -> None:
        self._device = device_of(port)
        self._stop = stop

    def wake(self, limit_s: float) -> None:
        """Get to a prompt. mpremote alone cannot: at Ctrl-C the firmware turns the motors off and
        resets into maintenance, and what mpremote sends meanwhile is lost."""
        with self._open() as line:
            received, next_prompt_s, next_interrupt_s = b"", 0.0, 0.0
            for t_s in self._until(limit_s):
                if t_s >= next_interrupt_s:
                    line.write(b"\x03")
                    next_interrupt_s = t_s + _INTERRUPT_S
                if t_s >= next_prompt_s:
                    line.write(b"\r\x02")  # Ctrl-B also leaves the raw REPL.
                    next_prompt_s = t_s + _PROMPT_RETRY_S
                data = line.read(_MOST_TEXT)
                received = (received + data)[-_MOST_TEXT:]
                if not data and received.endswith(b">>> "):
                    return
                if not data and received.endswith(f"{RUNNING}\r\n".encode()):  # It has booted anew.
                    received, next_interrupt_s = received.rstrip(), t_s
        what = "gave no MicroPython prompt" if received else "was silent"
        raise EelError(f"{what} for {limit_s:g} s")

    def run(self, scripts: Sequence[str], limit_s: float) -> str:
        """After a soft reset, one after the other in one namespace. Gives what they printed."""
        with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as output:
            # With `port:`, mpremote takes the name for nothing but a device.
            command = [sys.executable, "-P", "-m", "mpremote", "connect", f"port:{self._device}"]
            for number, script in enumerate(scripts):
                path = Path(scratch, f"{number}.py")
                path.write_text(script, "utf-8")
                command += ["+", "run", str(path)]
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT
            )
            try:
                for _ in self._until(limit_s):
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        process.wait(_POLL_S)
                        break
                else:
                    raise EelError(f"stopped answering: mpremote was ended after {limit_s:g} s")
            finally:
                process.kill()
                process.wait()
            output.seek(0)
            text = output.read().decode(errors="replace")
        if self._stop.is_set():
            raise Interrupted
        if process.returncode:
            raise ScriptError(text)
        return text

    def restart(self, endings: Sequence[str], limit_s: float, linger_s: float = 0) -> str:
        """Reset from a prompt. Gives what the board prints until `linger_s` after an ending."""
        with self._open() as line:
            line.write(f"\r\x02{_RESET}\r".encode())
            received, ended_s = "", math.inf
            for t_s in self._until(limit_s):
                received += line.read(_MOST_TEXT).decode(errors="replace")
                _, echo, printed = received.partition(_RESET)
                if echo and any(ending in printed for ending in endings):
                    ended_s = min(ended_s, t_s)
                if t_s >= ended_s + linger_s:
                    break
        return received.partition(_RESET)[2]

    def _until(self, limit_s: float) -> Iterator[float]:
        start_s = time.monotonic()
        while (t_s := time.monotonic() - start_s) < limit_s:
            if self._stop.is_set():
                raise Interrupted
            yield t_s

    @contextlib.contextmanager
    def _open(self) -> Iterator[serial.Serial]:
        try:
            line = serial.Serial(
                self._device, _BAUD, timeout=_POLL_S, write_timeout=1, exclusive=True
            )
        except (OSError, ValueError) as error:
            raise EelError(f"cannot open the port: {why_not_open(error)}") from None
        try:
            with line:
                yield line
        except OSError as error:
            cause = getattr(error.__context__, "strerror", None) or error
            raise EelError(f"lost the port: {cause}") from None


def last_line(text: str) -> str:
    """Fit to print, whatever a board sent."""
    lines = ["", *filter(None, map(str.strip, text.splitlines()))]
    return "".join(filter(str.isprintable, lines[-1]))[:200]
