"""MicroPython's REPL in its friendly, raw and raw-paste modes. SystemExit is a soft reset."""

from . import host
from .console import console
from .stdio import read_byte

MACHINE = "NUCLEO_G474RE with STM32G474"
_CTRL_A, _CTRL_B, _CTRL_C, _CTRL_D, _CTRL_E = range(1, 6)
_RETURN = 13
_WINDOW_BYTES = 128


def _write(text: str) -> None:
    print(text, end="")


class ReplServer:
    def __init__(self, is_raw: bool) -> None:
        self.is_raw = is_raw
        self._globals = {"__name__": "__main__"}

    def run_file(self, name: str) -> bool:
        """False if it raised."""
        try:
            with open(name, "rb") as file:
                source = file.read()
        except OSError:
            return True
        return self._execute(source, name, "exec", "")

    def serve(self) -> None:
        while True:
            if self.is_raw:
                self._serve_raw()
            else:
                self._serve_friendly()
            self.is_raw = not self.is_raw

    def _execute(self, source: "bytes | bytearray", name: str, kind: str, end: str) -> bool:
        failure = None
        try:
            code = compile(bytes(source), name, kind)
            console.allow_ctrl_c(True)
            exec(code, self._globals)
        except BaseException as error:
            failure = error
        host.unlock_heap()
        console.allow_ctrl_c(False)
        _write(end)
        if isinstance(failure, SystemExit):
            _write(end)
            raise failure
        if failure is not None:
            console.print_exception(failure)
        _write(end)
        return failure is None

    def _serve_raw(self) -> None:
        line = bytearray()
        _write("raw REPL; CTRL-B to exit\n>")
        while (byte := read_byte()) != _CTRL_B:
            if byte == _CTRL_A and len(line) == 2 and line[0] == _CTRL_E:
                self._paste(line[1])
                _write(">")
            elif byte == _CTRL_A:
                _write("raw REPL; CTRL-B to exit\n>")
            elif byte == _CTRL_D:
                _write("OK" if line else "OK\n")
                if not line:
                    raise SystemExit
                self._execute(line, "<stdin>", "exec", "\x04")
                _write(">")
            elif byte != _CTRL_C:
                line.append(byte)
                continue
            line = bytearray()
        _write("\n")

    def _paste(self, command: int) -> None:
        if command != ord("A"):
            _write("R\x00")
            return
        console.write_raw(b"R\x01" + bytes((_WINDOW_BYTES, 0, 1)))
        source = bytearray()
        while (byte := read_byte()) not in (_CTRL_C, _CTRL_D):
            source.append(byte)
            if len(source) % _WINDOW_BYTES == 0:
                _write("\x01")
        _write("\x04")
        is_whole = byte == _CTRL_D
        self._execute(source if is_whole else b"raise KeyboardInterrupt", "<stdin>", "exec", "\x04")

    def _serve_friendly(self) -> None:
        """One line at a time, with no editing."""
        version = "{}.{}.{}".format(*host.sys.implementation.version)
        banner = f'MicroPython v{version}; {MACHINE}\nType "help()" for more information.\n'
        line = bytearray()
        _write(banner + ">>> ")
        while (byte := read_byte()) != _CTRL_A or line:
            if byte in (_RETURN, _CTRL_C) or (byte in (_CTRL_B, _CTRL_D) and not line):
                _write("\n" + (banner if byte == _CTRL_B else ""))
                if byte == _CTRL_D:
                    raise SystemExit
                if byte == _RETURN and line:
                    self._execute(line, "<stdin>", "single", "")
                line = bytearray()
                _write(">>> ")
            elif 32 <= byte < 127:
                line.append(byte)
                _write(chr(byte))
        _write("\n")
