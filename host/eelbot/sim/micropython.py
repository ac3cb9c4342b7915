"""Find or install MicroPython's unix port."""

import asyncio
import os
import shutil
import subprocess
from pathlib import Path

from eelbot.common.cache import cache_dir
from eelbot.common.errors import EelError, InputError

_VERSION = (1, 29)
_VARIABLE = "EEL_MICROPYTHON"
_PROBE = "import sys; i = sys.implementation; print(i.name, *i.version[:2])"


def _installed_path() -> Path:
    return cache_dir() / "micropython" / "bin" / "micropython"


def choose_interpreter(runtime: str, may_install: bool = False) -> str | None:
    """The path of the interpreter that a runtime needs; None for the compiled one."""
    if runtime == "cpython":
        return None
    if runtime != "micropython":
        raise InputError(f"runtime: must be cpython or micropython, not {runtime!r}")
    if interpreter := _find():
        return interpreter
    if may_install:
        return _install()
    raise InputError(
        f"no MicroPython 1.29 or later on PATH or in {_VARIABLE}; "
        "to get it from conda-forge, run `eel sim --runtime micropython --install`"
    )


def _find() -> str | None:
    """The one that EEL_MICROPYTHON names, else a recent enough one on PATH or in the cache."""
    if named := os.environ.get(_VARIABLE):
        if interpreter := _probe(named):
            return interpreter
        raise InputError(f"{_VARIABLE}: {named} does not run as MicroPython 1.29 or later")
    candidates = (shutil.which("micropython"), str(_installed_path()))
    return next(filter(None, (_probe(path) for path in candidates if path)), None)


def _install() -> str:
    """Install conda-forge's build in the cache folder."""
    try:
        import rattler
    except ImportError:
        raise InputError(
            "installing MicroPython needs the micropython extra: pip install py-rattler"
        ) from None

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            ["micropython {}.{}.*".format(*_VERSION)],
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, _installed_path().parents[1], show_progress=False)

    try:
        asyncio.run(install())
    except Exception as error:  # rattler's errors share no base class
        cause = " ".join(str(error).split())
        raise EelError(f"cannot install MicroPython from conda-forge: {cause}") from None
    if interpreter := _probe(str(_installed_path())):
        return interpreter
    raise EelError(f"{_installed_path()}: installed, but it does not run here")


def _probe(path: str) -> str | None:
    try:
        answer = subprocess.run(
            [path, "-c", _PROBE], stdin=subprocess.DEVNULL, capture_output=True, timeout=10
        )
        name, major, minor = answer.stdout.split()
        if name == b"micropython" and (int(major), int(minor)) >= _VERSION:
            return os.path.abspath(shutil.which(path) or path)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        pass
    return None
