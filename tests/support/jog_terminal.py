"""`eel jog` at a pseudo-terminal, on which a test presses keys."""

import contextlib
import os
import pty
import re
import select
import subprocess
import time

from .shell import EEL


class JogTerminal(contextlib.ExitStack):
    def __init__(self, *arguments):
        super().__init__()
        self.keys, self.tty = pty.openpty()
        self.callback(os.close, self.keys)
        self.callback(os.close, self.tty)
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.tty)
        self.process = self.enter_context(subprocess.Popen([*EEL, "jog", *arguments], **streams))
        self.callback(self.process.kill)

    def sees(self, pattern, holding=b""):
        """The first match from now on, with that key repeating."""
        text, deadline_s = "", time.monotonic() + 120
        while not (match := re.search(pattern, text)):
            assert time.monotonic() < deadline_s and self.process.poll() is None, text
            os.write(self.keys, holding)
            time.sleep(0.03)
            while select.select([self.keys], [], [], 0)[0]:
                text += os.read(self.keys, 4096).decode()
            if "lapsed" in text:  # A busy computer rightly ends a jog; the key must then come up.
                text = ""
                time.sleep(1.5)
        return match
