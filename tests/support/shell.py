import subprocess
import sys

EEL = [sys.executable, "-m", "eelbot"]


def eel(*arguments, cwd, env=None):
    command = [*EEL, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=300)


def one_line(result, status):
    """The message of a command that failed as it should."""
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    (line,) = result.stderr.splitlines()
    return line
