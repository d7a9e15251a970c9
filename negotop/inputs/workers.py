"""Processes that share some work. They end at once when it is closed, or this process ends."""

import multiprocessing
import os
import pickle
import signal
import sys
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import redirect_stderr, suppress
from ctypes import c_char
from multiprocessing.connection import Connection
from threading import Thread
from typing import Any, Generic, TypeVar

FRESH = multiprocessing.get_context("spawn")
Result = TypeVar("Result")


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Workers:
    def __init__(self, size: int, begin: Callable[..., object], *arguments: object) -> None:
        """Each calls `begin` with the arguments before its first task.

        They must be small: if a process dies before it has read them all, starting it never ends.
        `Parcel` carries a large one.
        """
        os.environ["PYTHONSAFEPATH"] = "1"  # or a worker would import from the current folder
        self._their_end, self._lifeline = FRESH.Pipe(duplex=False)
        # Ctrl-C cannot interrupt this thread while it starts a process, and the process inherits
        # its deafness until it can ignore the signal itself.
        self._starter = ThreadPoolExecutor(1, initializer=_block_ctrl_c)
        with redirect_stderr(sys.__stderr__):  # the dashboard's own has no file to hand on
            self._pool = ProcessPoolExecutor(
                size, FRESH, _begin, (self._their_end, begin, arguments)
            )

    def submit(self, task: Callable[..., Result], *arguments: object) -> Future[Result]:
        """Raises BrokenProcessPool if a worker has died."""
        with redirect_stderr(sys.__stderr__):
            return self._starter.submit(self._pool.submit, task, *arguments).result()

    def close(self) -> None:
        self._starter.shutdown()
        self._lifeline.close()
        self._pool.shutdown(cancel_futures=True)
        self._their_end.close()


class Parcel(Generic[Result]):
    """A large argument for all the workers, in memory that they share."""

    def __init__(self, value: Result) -> None:
        pickled = pickle.dumps(value)
        self._memory = FRESH.RawArray(c_char, len(pickled))
        self._memory.raw = pickled

    def open(self) -> Result:
        value: Result = pickle.loads(self._memory)
        return value


def _block_ctrl_c() -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def _begin(lifeline: Connection, begin: Callable[..., object], arguments: tuple[Any, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to deal with
    Thread(target=_end_when_cut, args=[lifeline], daemon=True).start()
    begin(*arguments)


def _end_when_cut(lifeline: Connection) -> None:
    with suppress(EOFError):
        lifeline.recv()
    os._exit(0)
