"""Processes that share some work. They end at once when it is closed, or this process ends."""

import multiprocessing
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, redirect_stderr, suppress
from ctypes import c_char
from multiprocessing.connection import Connection
from threading import Thread, active_count
from typing import Any, Generic, TypeVar

FRESH = multiprocessing.get_context("spawn")
_HELD = (signal.SIGINT, signal.SIGTERM)
Result = TypeVar("Result")


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def can_copy() -> bool:
    """Whether it is safe to fork this process."""
    return sys.platform == "linux" and active_count() == 1


class Workers:
    def __init__(
        self, size: int, begin: Callable[..., object], *arguments: object, may_copy: bool = False
    ) -> None:
        """Each calls `begin` with the arguments before its first task.

        They must be small: if a process dies before it has read them all, starting it never ends.
        `Parcel` carries a large one. With `may_copy` they are forked where that is safe, and then
        have all that this process has loaded.
        """
        os.environ["PYTHONSAFEPATH"] = "1"  # or a worker would import from the current folder
        self._their_end, self._lifeline = FRESH.Pipe(duplex=False)
        copies = may_copy and can_copy()
        context = multiprocessing.get_context("fork") if copies else FRESH
        for argument in arguments:
            if isinstance(argument, Parcel) and not copies:
                argument.pack()
        ends = (self._their_end, self._lifeline if copies else None)
        with redirect_stderr(sys.__stderr__):  # the dashboard's own has no file to hand on
            self._pool = ProcessPoolExecutor(size, context, _begin, (*ends, begin, arguments))
        self._results: Any = self._pool._result_queue

    def submit(self, task: Callable[..., Result], *arguments: object) -> Future[Result]:
        """Raises BrokenProcessPool if a worker has died."""
        with redirect_stderr(sys.__stderr__), _signals_held():
            try:
                return self._pool.submit(task, *arguments)
            except OSError as error:
                if error.errno:
                    raise
                # The pool closed its pipes while it was starting another worker.
                raise BrokenProcessPool from None

    def close(self) -> None:
        self._lifeline.close()
        # The pool would wait for ever for the rest of a result that a worker had half sent.
        self._results._writer.close()
        self._pool.shutdown(cancel_futures=True)
        self._their_end.close()


class Parcel(Generic[Result]):
    """A large argument for all the workers. Fresh ones get it through memory that they share."""

    def __init__(self, value: Result) -> None:
        self._value: Result | None = value
        self._memory: Any = None

    def pack(self) -> None:
        pickled = pickle.dumps(self._value)
        self._memory = FRESH.RawArray(c_char, len(pickled))
        self._memory.raw = pickled
        self._value = None

    def open(self) -> Result:
        value: Result = pickle.loads(self._memory) if self._value is None else self._value
        return value


def still_pending(tasks: set[Future[Result]], seconds: float) -> set[Future[Result]]:
    """Waits that long at most. Raises what a finished task has raised."""
    with _signals_held():  # Ctrl-C in here would leave some of them locked
        finished, pending = wait(tasks, seconds)
        for each in finished:
            each.result()
    return pending


@contextmanager
def _signals_held() -> Iterator[None]:
    """A worker that starts meanwhile inherits the hold until it has begun."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _HELD)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _begin(
    lifeline: Connection,
    parents_end: Connection | None,
    begin: Callable[..., object],
    arguments: tuple[Any, ...],
) -> None:
    if parents_end:  # a copy of it would keep the lifeline whole
        parents_end.close()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to deal with
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _HELD)
    Thread(target=_end_when_cut, args=[lifeline], daemon=True).start()
    begin(*arguments)


def _end_when_cut(lifeline: Connection) -> None:
    with suppress(EOFError):
        lifeline.recv()
    os._exit(0)
