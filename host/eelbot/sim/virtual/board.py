"""The host's side of a virtual board: its process, its power and resets, and its USB port."""

import hashlib
import json
import os
import select
import signal
import socket
import struct
import subprocess
import tempfile
import threading
import time
import tty
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from eelbot.common.errors import InputError

from .chip.layout import BACKUP_WORDS
from .launcher import Launcher, native_arch

_FLASH_BYTES = 160 * 1024
_MESSAGE = b"\xff"  # starts a message among the printed text: see `chip.host.notify`
_CTRL_C = b"\x03"
_POLL_S = 0.05
_SPIN_S = 2.0  # A board that is silent for this long is in a loop that never waits.
_GIVE_UP_S = 20.0


class VirtualBoard(AbstractContextManager["VirtualBoard"]):
    """A powered board, whose flash is kept in `folder`, and whose REPL is on the pty `port`.

    Until it is in lock-step, its time passes `speed` times as fast as the wall's while it waits.
    If it `is_lenient`, code takes no time and interrupts may allocate. That is the default where
    the tick cannot be compiled for this computer, and so is interpreted.
    """

    program = "import chip.boot; chip.boot.main()"

    def __init__(self, folder: Path, speed: float = 1.0, is_lenient: bool = False) -> None:
        self.violations: list[str] = []  # what a real board would get wrong silently
        self._flash = _flash_file(Path(folder))
        self._backup = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._speed = speed
        self._is_lenient = is_lenient or native_arch() is None
        self._stdin, self._keyboard = os.pipe()  # It outlasts the process, as a UART's buffer does.
        os.set_blocking(self._keyboard, False)
        self._sockets: tuple[socket.socket, ...] = ()  # in lock-step: our end, and the board's
        self._process: subprocess.Popen[bytes] | None = None
        self._unparsed = b""
        self._captured: bytearray | None = None
        self._watchdog_s: float | None = None
        self._watchdog_started_s = 0.0  # What ran before then is no spin, however long it took.
        self._last_seen_s: float | None = None  # None while it is the board that waits for us
        self._halts = 0
        self._lock = threading.RLock()
        self._is_closed = False
        self._wake, self._waker = os.pipe()
        self._launcher = Launcher()
        self._open_port()
        self.reset("power")
        self._thread = threading.Thread(target=self._relay, daemon=True)
        self._thread.start()

    def write(self, data: bytes) -> None:
        """Send it bytes, as if through the port."""
        with self._lock, suppress(BlockingIOError):
            if self._process:
                os.write(self._keyboard, data)

    def read(self) -> bytes:
        """What it has printed since the last call. After the first call, the port gets nothing.

        Unlike the port, `read` and `write` have no delay, which a board in lock-step needs.
        """
        with self._lock:
            self._captured = self._captured or bytearray()
            self._read_stdout()
            captured, self._captured = bytes(self._captured), bytearray()
        return captured

    def reset(self, cause: str = "hard") -> None:
        """The cause is "power", "hard" or "watchdog"."""
        with self._lock:
            self._halt()
            if cause == "power":  # A NUCLEO has no battery for its backup registers.
                os.pwrite(self._backup.fileno(), bytes(4 * BACKUP_WORDS), 0)
            self._start(cause, {})

    def set_lock_step(self, is_on: bool) -> None:
        """Switch it off. From its next reset, its time passes only in `step`, or freely again."""
        with self._lock:
            self._halt()
            self._last_seen_s = None
            for end in self._sockets:
                end.close()
            self._sockets = socket.socketpair(type=socket.SOCK_DGRAM) if is_on else ()
            if self._sockets:  # `settimeout` would double the system calls of a step.
                timeout = struct.pack("2l", 0, int(1e6 * _POLL_S))
                self._sockets[0].setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, timeout)

    def step(self, inputs: memoryview, outputs: memoryview) -> bool:
        """Run for a millisecond. False, with nothing in `outputs`, if it has no power."""
        with self._lock:
            if not (self._sockets and self._process):
                return False
            ours, halts = self._sockets[0], self._halts
            self._last_seen_s = time.monotonic()
            ours.send(inputs)
        try:
            while halts == self._halts:
                try:
                    return ours.recv_into(outputs) > 0
                except BlockingIOError:
                    continue
            return False
        finally:
            self._last_seen_s = None

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        os.write(self._waker, b".")
        self._thread.join()
        self.set_lock_step(False)
        self._launcher.close()
        self._backup.close()
        for end in (self._stdin, self._keyboard, self._wake, self._waker, self._pty, self._tty):
            os.close(end)

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open_port(self) -> None:
        """Holding the far end open too spares ours an error whenever no program has the port."""
        self._pty, self._tty = os.openpty()
        tty.setraw(self._tty)
        os.set_blocking(self._pty, False)
        self.port = os.ttyname(self._tty)

    def _start(self, cause: str, kept: dict[str, Any]) -> None:
        """Each reset is a new process. `kept` is what the chip keeps over a soft reset."""
        if cause != "soft":
            self._watchdog_s = None
            _drain(self._stdin)
        config = {
            "cause": cause,
            "kept": kept,
            "speed": self._speed,
            "flash": str(self._flash),
            "backup": self._backup.fileno(),
            "is_lenient": self._is_lenient,
            "socket": self._sockets[1].fileno() if self._sockets else None,
            "unique_id": hashlib.sha256(bytes(self._flash)).hexdigest()[:24],
        }
        self._process = self._launcher.start(self.program, config, self._stdin)
        self._unparsed = b""
        if not self._sockets:
            self._last_seen_s = time.monotonic()
        os.write(self._waker, b".")

    def _halt(self) -> None:
        """End the process, and any step that is under way."""
        self._kill()
        for end in self._sockets:
            _drain(end.fileno())
        self._halts += 1

    def _kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None

    def _relay(self) -> None:
        """The thread that passes bytes between the port and the process."""
        while not self._is_closed:
            with self._lock:
                stdout = self._captured is None and self._process and self._process.stdout
                sources = [self._wake, self._pty, *([stdout.fileno()] if stdout else [])]
            with suppress(OSError):  # A reset has closed one.
                select.select(sources, [], [], _POLL_S)
            with self._lock:
                _drain(self._wake)
                self._read_port()
                self._read_stdout()
                self._end_busy_loop()

    def _read_port(self) -> None:
        with suppress(BlockingIOError):
            self.write(os.read(self._pty, 4096))

    def _read_stdout(self) -> None:
        process = self._process
        if not (process and process.stdout and _is_readable(process.stdout.fileno())):
            return
        data = os.read(process.stdout.fileno(), 1 << 16)
        if not data:
            self.violations.append(f"MicroPython ended with status {process.wait()}")
            self._halt()
        if not self._sockets:
            self._last_seen_s = time.monotonic()
        self._unparsed += data
        while self._unparsed and self._process is process:
            text, marker, rest = self._unparsed.partition(_MESSAGE)
            self._output(text.replace(b"\n", b"\r\n"))
            message, is_whole, after = rest.partition(b"\n")
            self._unparsed = after if is_whole else marker + rest
            if not is_whole:
                return
            if message:
                self._handle(*json.loads(message))

    def _output(self, data: bytes) -> None:
        if self._captured is not None:
            self._captured += data
            return
        with suppress(BlockingIOError):  # What nobody reads is lost, once the pty's buffer is full.
            while data:
                data = data[os.write(self._pty, data) :]

    def _handle(self, kind: str, value: Any) -> None:
        if kind == "raw":
            self._output(bytes.fromhex(value))
        elif kind == "violation":
            self.violations.append(value)
        elif kind == "watchdog":
            self._watchdog_s, self._watchdog_started_s = value / 1000, time.monotonic()
        else:  # It resets itself.
            self._kill()
            self._start(value[0], value[1] or {})

    def _end_busy_loop(self) -> None:
        """A loop that never waits stops the board's time. Ctrl-C and the watchdog still end it."""
        last_seen_s = self._last_seen_s
        if not self._process or last_seen_s is None:
            return
        spun_s = time.monotonic() - max(last_seen_s, self._watchdog_started_s)
        if spun_s < _SPIN_S:
            return
        before, ctrl_c, after = _drain(self._stdin).partition(_CTRL_C)
        self.write(before + after)
        if ctrl_c:
            self._process.send_signal(signal.SIGINT)
            self._last_seen_s = time.monotonic()
        elif self._watchdog_s and spun_s * self._speed > self._watchdog_s:
            self.reset("watchdog")
        elif self._sockets and spun_s > _GIVE_UP_S:
            self.violations.append("it ran without ever waiting, so it was switched off")
            self._halt()


def _flash_file(folder: Path) -> Path:
    path = folder.resolve() / "flash.bin"
    folder.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.write_bytes(b"\xff" * _FLASH_BYTES)
    if path.stat().st_size != _FLASH_BYTES:
        raise InputError(f"{path}: a board's flash has {_FLASH_BYTES} bytes")
    return path


def _is_readable(descriptor: int) -> bool:
    return bool(select.select([descriptor], [], [], 0)[0])


def _drain(descriptor: int) -> bytes:
    data = b""
    with suppress(BlockingIOError):
        while _is_readable(descriptor):
            data += os.read(descriptor, 1 << 16)
    return data
