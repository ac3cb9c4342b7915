"""Hand functions to numba, and cache the result under a digest of its source files."""

import functools
import inspect
import pickle
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import UserProvidedCacheLocator
from numba.extending import register_jitable

from eelbot.common.cache import cache_dir
from eelbot.common.errors import EelError

from ..cache import compiled_dir, is_loop_source
from .pipeline import CalleeCompiler, EntryCompiler

_Function = TypeVar("_Function", bound=Callable[..., Any])

_OUR_PACKAGES = ("eelbot.", "eelfw.")
# No reference counts, so no allocation. No fast-math, so results do not depend on inlining.
_OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True, "boundscheck": False, "error_model": "numpy"}


@functools.cache
def register(function: Callable[..., Any]) -> None:
    """Let compiled code call `function`. Python still calls the original."""
    path = Path(function.__code__.co_filename)
    if function.__module__.startswith(_OUR_PACKAGES) and not is_loop_source(path):
        raise TypeError(f"an edit to {path} would leave the cache stale: list it in sim/cache.py")
    # Plain functions are small and pass tuples, which stay in registers only if they are inlined.
    is_inlined = "." not in function.__qualname__
    register_jitable(pipeline_class=CalleeCompiler, forceinline=is_inlined, **_OPTIONS)(function)
    _register_callees(function)


def _register_callees(function: Callable[..., Any]) -> None:
    for callee in map(function.__globals__.get, function.__code__.co_names):
        if inspect.isfunction(callee) and callee.__module__.startswith(_OUR_PACKAGES):
            register(callee)


@functools.cache
def _code_dir() -> Path:
    folder = compiled_dir()  # numba itself would notice an edit only to the entry's own file.
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        cause = f"cannot write the cache: {error.strerror}; name another in EEL_CACHE_DIR"
        raise EelError(f"{cache_dir()}: {cause}") from None
    return folder


class _Locator(UserProvidedCacheLocator):
    """numba's own locator adds the source's path, so each install would compile afresh."""

    def get_cache_path(self) -> str:
        return str(_code_dir() / numba.__version__)

    @classmethod
    def from_function(cls, function: Callable[..., Any], path: str) -> "_Locator":
        return cls(function, path)


def compiled_for(function: _Function, *arguments: object) -> _Function:
    """Specialise an entry to these arguments' types, to skip numba's dispatch at each call."""
    dispatcher: Any = function
    signature = tuple(map(numba.typeof, arguments))
    try:
        return cast(_Function, dispatcher.compile(signature))
    except (pickle.UnpicklingError, EOFError):  # a cache file that was cut short
        for path in _code_dir().rglob("*.nb?"):
            path.unlink(missing_ok=True)
        return cast(_Function, dispatcher.compile(signature))


def entry(function: _Function) -> _Function:
    """Compile `function` and all that it calls on first use, or load it from the cache."""
    _register_callees(function)
    users_own = numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}._Locator"  # read once, by the decorator
    try:
        compile_once = numba.njit(cache=True, pipeline_class=EntryCompiler, **_OPTIONS)
        return cast(_Function, compile_once(function))
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = users_own
