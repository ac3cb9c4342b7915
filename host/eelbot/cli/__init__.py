"""The `eel` command. Each subcommand imports its heavy work only when it runs."""

import errno
import gc
import io
import logging
import os
import re
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from eelbot.common.errors import EelError, InputError

from . import (
    build,
    console,
    decode,
    flash,
    fractal,
    hil,
    init,
    jog,
    record,
    replay,
    report,
    run,
    scope,
    settings,
    sim,
    snake,
    status,
    sweep,
    tune,
    update,
    urdf,
    wrist,
)
from .messages import Relay, say
from .options import INTERRUPTED

_app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
_app.command()(init.init)
_app.command()(sim.sim)
_app.command()(run.run)
_app.command()(console.console)
_app.command()(status.status)
_app.command()(record.record)
_app.command()(replay.replay)
_app.command()(decode.decode)
_app.command()(report.report)
_app.command()(settings.settings)
_app.command()(build.build)
_app.command()(flash.flash)
_app.command()(update.update)
_app.command()(jog.jog)
_app.command()(scope.scope)
_app.command()(hil.hil)
_app.command()(sweep.sweep)
_app.command()(tune.tune)
_app.add_typer(wrist.app, name="wrist")
_app.command()(snake.snake)
_app.command()(fractal.fractal)
_app.command()(urdf.urdf)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"eel {version('eelbot')}")
        raise typer.Exit


@_app.callback(context_settings={"help_option_names": ["-h", "--help"]})
def _eel(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Simulate, pilot and record an eel robot.

    Exit status: 0 done, 1 a check or a device failed, 2 bad usage or input, 130 interrupted.
    """


def main() -> None:
    gc.set_threshold(100_000)  # Collecting while numba loads finds nothing, and takes 0.3 s.
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # A pipe on Windows lacks most letters.
    logging.getLogger("eelbot").addHandler(relay := Relay())
    try:
        status = _run(sys.argv[1:] or ["--help"])
    finally:
        logging.getLogger("eelbot").removeHandler(relay)
        gc.freeze()  # Likewise on the way out.
    try:
        print(end="", flush=True)
    except OSError as error:
        # Python flushes once more as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not (status or isinstance(error, BrokenPipeError)):  # `head` has simply had enough.
            say(f"cannot write: {error.strerror}")
        status = status or 1
    sys.exit(status)


def _run(words: list[str]) -> int:
    try:
        _refuse_empty(words)
        return _app(words, prog_name="eel", standalone_mode=False) or 0
    except typer.TyperException as error:
        say(error.format_message())
        return 2
    except EelError as error:
        say(str(error))
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        say(f"cannot write: {error.strerror}")  # Such as a temporary file, or stdout.
        return 1


def _refuse_empty(words: list[str]) -> None:
    """An unset shell variable gives one, and as a path it would mean the working folder."""
    for before, word in zip(["", *words], words, strict=False):
        if re.fullmatch(r"--[\w-]+=", word):
            raise InputError(f"{word[:-1]} cannot be empty")
        if not word:
            place = f"the word after {before}" if before else "the command"
            raise InputError(f"{place} cannot be empty")
