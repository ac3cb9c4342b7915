"""The host's side of a virtual board: its power, its resets, its serial port and its bench."""

import hashlib
import json
import os
import select
import signal
import socket
import struct
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from eelbot.common.errors import EelError

from .launch import Arch, Launcher
from .port import Port
from .storage import Storage

_MESSAGE = b"\xff"
_CTRL_C = b"\x03"
_KEPT_BYTES = 1 << 20
_POLL_S = 0.05
_SPIN_S = 2.0  # Silent for this long, a board is in a loop that never waits.
_HOPELESS_S = 20.0


class VirtualBoard:
    """A powered board, whose flash is kept in `folder`.

    With no bench, its time passes `speed` times as fast as the wall's while it waits. On a board
    that `is_lenient`, code takes no time and interrupts may allocate. That is the default where the
    tick cannot be compiled for this computer, and so is interpreted.
    """

    arch = Arch()  # for `build_bundle`

    def __init__(self, folder: Path, speed: float = 1.0, is_lenient: bool = False) -> None:
        self.is_silent = False  # Its serial port carries nothing either way.
        self.violations: list[str] = []  # what a real board would get wrong without a word
        self.boots: list[str] = []  # the cause of each: power, hard, watchdog or soft
        self._storage = Storage(folder)
        self._speed = speed
        self._is_lenient = is_lenient or self.arch is None
        self._port = Port()
        self._unplugs = False
        self._typed, self._keyboard = os.pipe()  # It outlasts the process, as a UART's buffer does.
        os.set_blocking(self._keyboard, False)
        self._bench: tuple[socket.socket, socket.socket] | None = None  # our end, and the board's
        self._process: subprocess.Popen[bytes] | None = None
        self._printed = bytearray()
        self._unparsed = b""
        self._untaken: bytearray | None = None
        self._watchdog_s: float | None = None
        self._watchdog_started_s = 0.0  # What ran before then is no spin, however long it took.
        self._heard_s: float | None = None  # None while it is the board that waits for us
        self._cuts = 0
        self._lock = threading.RLock()
        self._is_closed = False
        self._wake, self._waker = os.pipe()
        self._launcher = Launcher()
        self.power_cycle()
        self._thread = threading.Thread(target=self._relay, daemon=True)
        self._thread.start()

    @property
    def port(self) -> str:
        return self._port.name

    @property
    def is_powered(self) -> bool:
        with self._lock:
            return self._process is not None

    @property
    def printed(self) -> str:
        """The last megabyte that it sent to its port, over all resets."""
        return self._printed.decode(errors="replace").replace("\r\n", "\n")

    @property
    def page_writes(self) -> int:
        return self._storage.page_writes

    def wait_for(self, text: str, count: int = 1, timeout_s: float = 20.0) -> None:
        """Until it has printed `text` that many times."""
        deadline_s = time.monotonic() + timeout_s
        while self.printed.count(text) < count:
            if time.monotonic() > deadline_s:
                raise EelError(f"the board did not print {text!r}, but {self.printed[-2000:]!r}")
            time.sleep(0.005)

    def type(self, data: bytes) -> None:
        """As if through the port."""
        with self._lock, suppress(BlockingIOError):
            if self._process:
                os.write(self._keyboard, data)

    def take_output(self) -> bytes:
        """What it has printed since the last call. From the first, none of it goes to the port.

        With `type`, this talks to an attached board in step with its time, and without a thread.
        """
        with self._lock:
            if self._untaken is None:
                self._untaken = bytearray()
            self._listen()
            taken, self._untaken = bytes(self._untaken), bytearray()
        return taken

    def power_cycle(self) -> None:
        self.reset("power")

    def reset(self, cause: str = "hard") -> None:
        with self._lock:
            self._halt()
            if cause == "power":
                self._storage.lose_backup()
            if not self._port.is_open:
                self._port = Port()
            self._start(cause, {})

    def power_off(self) -> None:
        with self._lock:
            self._halt()
            self._storage.lose_backup()

    def cut_power_at_write(self, nth: int, unplug: bool = False, is_readable: bool = False) -> None:
        """The `nth` page write from now ends halfway, and the board stays off.

        It leaves a double word that fails its error correction, unless the page `is_readable`.
        With `unplug` its port hangs up too, and has another name after `power_cycle`.
        """
        self._unplugs = unplug
        self._storage.plan_cut(nth, tears_word=not is_readable)

    def set_bench(self, is_attached: bool) -> None:
        """Switch it off. From its next start, its time passes only in `step`, or freely again."""
        with self._lock:
            self.power_off()
            self._heard_s = None
            for end in self._bench or ():
                end.close()
            self._bench = socket.socketpair(type=socket.SOCK_DGRAM) if is_attached else None
            if self._bench:  # `settimeout` would double the system calls of a step.
                timeout = struct.pack("2l", 0, int(1e6 * _POLL_S))
                self._bench[0].setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, timeout)

    def step(self, inputs: memoryview, outputs: memoryview) -> bool:
        """Run for a millisecond. False, with nothing in `outputs`, if it has no power."""
        with self._lock:
            if not (self._bench and self._process):
                return False
            bench, cuts = self._bench[0], self._cuts
            self._heard_s = time.monotonic()
            bench.send(inputs)
        try:
            while cuts == self._cuts:
                try:
                    return bench.recv_into(outputs) > 0
                except BlockingIOError:
                    continue
            return False
        finally:
            self._heard_s = None

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        os.write(self._waker, b".")
        self._thread.join()
        self.set_bench(False)
        self._launcher.close()
        self._port.close()
        self._storage.close()
        for end in (self._typed, self._keyboard, self._wake, self._waker):
            os.close(end)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self, cause: str, kept: dict[str, Any]) -> None:
        """Each reset is a new process, which is told the little that the chip keeps."""
        if cause != "soft":
            self._watchdog_s = None
            _drain(self._typed)
        bench = self._bench[1].fileno() if self._bench else None
        plan = {
            "cause": cause,
            "kept": kept,
            "speed": self._speed,
            "flash": str(self._storage.flash),
            "lasting": self._storage.lasting.fileno(),
            "is_lenient": self._is_lenient,
            "bench": bench,
            "unique_id": hashlib.sha256(bytes(self._storage.flash)).hexdigest()[:24],
        }
        self._process = self._launcher.start(plan, self._typed)
        self.boots.append(cause)
        self._unparsed = b""
        if not self._bench:
            self._heard_s = time.monotonic()
        os.write(self._waker, b".")

    def _halt(self) -> None:
        self._end()
        self._cuts += 1

    def _end(self, keeps_bench: bool = False) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None
        if not keeps_bench:
            for end in self._bench or ():
                _drain(end.fileno())

    def _relay(self) -> None:
        while not self._is_closed:
            with self._lock:
                sources = [self._wake, *self._sources()]
            with suppress(OSError):  # A power cycle has closed one.
                select.select(sources, [], [], _POLL_S)
            with self._lock:
                _drain(self._wake)
                typed = self._port.read()
                if typed and not self.is_silent:
                    self.type(typed)
                self._listen()
                self._break_a_spin()

    def _sources(self) -> list[int]:
        stdout = self._untaken is None and self._process and self._process.stdout
        return [*self._port.sources(), *([stdout.fileno()] if stdout else [])]

    def _listen(self) -> None:
        process = self._process
        if not (process and process.stdout and _is_readable(process.stdout.fileno())):
            return
        data = os.read(process.stdout.fileno(), 1 << 16)
        if not data:
            self.violations.append(f"MicroPython ended with status {process.wait()}")
            self.power_off()
        if not self._bench:
            self._heard_s = time.monotonic()
        self._unparsed += data
        while self._unparsed and self._process is process:
            text, marker, rest = self._unparsed.partition(_MESSAGE)
            self._show(text.replace(b"\n", b"\r\n"))
            message, is_whole, after = rest.partition(b"\n")
            self._unparsed = after if is_whole else marker + rest
            if not is_whole:
                return
            if message:
                self._obey(*json.loads(message))

    def _show(self, data: bytes) -> None:
        self._printed += data
        del self._printed[:-_KEPT_BYTES]
        if self._untaken is not None:
            self._untaken += data
        elif data and not self.is_silent:
            self._port.write(data)

    def _obey(self, kind: str, value: Any) -> None:
        if kind == "raw":
            self._show(bytes.fromhex(value))
        elif kind == "violation":
            self.violations.append(value)
        elif kind == "watchdog":
            self._watchdog_s, self._watchdog_started_s = value / 1000, time.monotonic()
        elif value[0] == "cut":
            self.power_off()
            if self._unplugs:
                self._port.close()
        else:
            self._end(keeps_bench=True)
            self._start(value[0], value[1] or {})

    def _break_a_spin(self) -> None:
        """A loop that never waits stops the board's time. Ctrl-C and the watchdog still end it."""
        heard_s = self._heard_s
        if not self._process or heard_s is None:
            return
        spun_s = time.monotonic() - max(heard_s, self._watchdog_started_s)
        if spun_s < _SPIN_S:
            return
        before, ctrl_c, after = _drain(self._typed).partition(_CTRL_C)
        self.type(before + after)
        if ctrl_c:
            self._process.send_signal(signal.SIGINT)
            self._heard_s = time.monotonic()
        elif self._watchdog_s and spun_s * self._speed > self._watchdog_s:
            self.reset("watchdog")
        elif self._bench and spun_s > _HOPELESS_S:
            self.violations.append("it ran without ever waiting, so the bench switched it off")
            self.power_off()


def _is_readable(descriptor: int) -> bool:
    return bool(select.select([descriptor], [], [], 0)[0])


def _drain(descriptor: int) -> bytes:
    data = b""
    with suppress(BlockingIOError):
        while _is_readable(descriptor):
            data += os.read(descriptor, 1 << 16)
    return data
