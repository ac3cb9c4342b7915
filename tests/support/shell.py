import contextlib
import io
import subprocess
import sys
from unittest import mock

import pytest

from eelbot import cli

EEL = [sys.executable, "-m", "eelbot"]


def eel(*arguments, cwd, env=None):
    command = [*EEL, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=300)


def one_line(result, status):
    """The message of a command that failed as it should."""
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    (line,) = result.stderr.splitlines()
    return line


def eel_here(*arguments, cwd="."):
    """The same in this process, which is faster and can reach a virtual bus."""
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["eel", *map(str, arguments)]),
        mock.patch.object(cli, "gc"),
        contextlib.chdir(cwd),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as ending,
    ):
        cli.main()
    status = ending.value.code or 0
    return subprocess.CompletedProcess(arguments, status, out.getvalue(), err.getvalue())
