"""The entry point of the `eel` command."""

import os
import signal
import sys
import traceback
from pathlib import Path

import eelfw


def main() -> None:
    try:
        _run()
    except Exception as error:
        path, line, cause = _origin(error)
        if not Path(path).is_relative_to(Path(eelfw.__file__).parent):
            raise
        # The firmware is the user's to edit, so a slip in it is bad input.
        print(f"eel: {path}, line {line}: {type(error).__name__}: {cause}", file=sys.stderr)
        sys.exit(2)


def _run() -> None:
    # Loading takes a while and has nothing to tidy up, so Ctrl-C just ends it.
    before = signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    from . import cli

    signal.signal(signal.SIGINT, before)
    cli.main()


def _origin(error: Exception) -> tuple[str, int | None, str]:
    if isinstance(error, SyntaxError) and error.filename:
        return error.filename, error.lineno, error.msg
    innermost = traceback.extract_tb(error.__traceback__)[-1]
    return innermost.filename, innermost.lineno, str(error)


if __name__ == "__main__":
    main()
