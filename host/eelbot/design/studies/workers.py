"""The pool of workers that run simulations: this computer's cores, or a Dask cluster."""

import functools
import gc
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, as_completed
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar
from urllib.parse import urlsplit

import psutil

from eelbot.common.errors import EelError, InputError
from eelbot.sim.cache import COMPILING, is_compiled

from ..checks import checked_count

MOST_WORKERS = 1024
_CONNECT_S = 5

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


class Workers:
    def __init__(self, executor: Callable[[], Executor]) -> None:
        self._executor = executor

    def finish(
        self, function: Callable[[_Job], _Result], jobs: Sequence[_Job]
    ) -> Iterator[tuple[int, _Result]]:
        """Each job's place in `jobs` and its result, as soon as it is done."""
        places = {self._executor().submit(function, job): at for at, job in enumerate(jobs)}
        for future in as_completed(places):
            yield places[future], future.result()


@contextmanager
def workers(count: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    """Local workers start with the first job.

    A cluster is reached at once, so that a wrong address shows before anything is written.
    """
    if count is not None and scheduler is not None:
        raise InputError("workers: a cluster has its own; give either this or a scheduler")
    if count is not None:
        count = checked_count("workers", count, 1, MOST_WORKERS)
    with ExitStack() as stack:
        pool = _cores(count) if scheduler is None else _cluster(scheduler)
        executor = functools.cache(lambda: stack.enter_context(pool))
        if scheduler is not None:
            executor()
        yield Workers(executor)


@contextmanager
def _cores(count: int | None) -> Iterator[Executor]:
    """Unlike the standard pool, loky does not run the user's script again in each worker."""
    import loky

    pool = loky.ProcessPoolExecutor(
        count or loky.cpu_count(),
        initializer=_start_worker,
        initargs=(os.getpid(),),
        env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )
    try:
        if not is_compiled():  # or each worker would compile it
            print(COMPILING, file=sys.stderr)
            pool.submit(_compile).result()
        yield pool
    except BrokenExecutor:
        raise EelError("a worker process was killed, perhaps for want of memory") from None
    finally:
        pool.shutdown(kill_workers=True)


def _compile() -> None:
    from eelbot.sim.simulation import load_simulator

    load_simulator()


def _start_worker(parent: int) -> None:
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent.
    gc.set_threshold(100_000)  # Collecting while numba loads finds nothing.


def _end_with(parent: int) -> None:
    """A parent that is killed cannot end its workers."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    _check_address(address)
    try:
        import distributed
    except ImportError:
        raise InputError("a scheduler needs Dask: install eelbot with its `dask` extra") from None
    client_of: Any = distributed.Client
    try:
        client = client_of(address, timeout=_CONNECT_S, set_as_default=False)
    except (ValueError, TypeError) as error:  # An unknown scheme, or TLS with no certificate.
        raise InputError(f"scheduler {address!r}: {error}") from None
    except OSError:
        raise EelError(f"{address}: no Dask scheduler answered in {_CONNECT_S} s") from None
    # Dask logs a traceback for each try to reach a scheduler that is lost.
    quiet: Any = distributed.utils.silence_logging_cmgr
    with quiet(logging.CRITICAL), client:
        if not client.nthreads():
            print(f"eel: waiting for {address} to get a worker", file=sys.stderr)
        try:
            yield client.get_executor(pure=False)
        except (CancelledError, distributed.client.ClosedClientError):
            raise EelError(f"{address}: the scheduler was lost") from None
        except distributed.KilledWorker:
            raise EelError(f"{address}: several workers in turn died during one run") from None


def _check_address(address: str) -> None:
    with suppress(ValueError):
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        if parts.hostname and parts.port:
            return
    raise InputError(f"scheduler {address!r}: write a host and a port, as in tcp://127.0.0.1:8786")
