"""Processes that share some work. They end at once when it is closed, or this process ends."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import redirect_stderr, suppress
from multiprocessing.connection import Connection
from threading import Thread
from typing import Any, TypeVar

FRESH = multiprocessing.get_context("spawn")
Result = TypeVar("Result")


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Workers:
    def __init__(self, size: int, begin: Callable[..., object], *arguments: object) -> None:
        """Each calls `begin` with the arguments before its first task."""
        os.environ["PYTHONSAFEPATH"] = "1"  # or a worker would import from the current folder
        self._their_end, self._lifeline = FRESH.Pipe(duplex=False)
        with redirect_stderr(sys.__stderr__):  # the dashboard's own has no file to hand on
            self._pool = ProcessPoolExecutor(
                size, FRESH, _begin, (self._their_end, begin, arguments)
            )

    def submit(self, task: Callable[..., Result], *arguments: object) -> Future[Result]:
        with redirect_stderr(sys.__stderr__):
            return self._pool.submit(task, *arguments)

    def close(self) -> None:
        self._lifeline.close()
        self._pool.shutdown(cancel_futures=True)
        self._their_end.close()


def _begin(lifeline: Connection, begin: Callable[..., object], arguments: tuple[Any, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to deal with
    Thread(target=_end_when_cut, args=[lifeline], daemon=True).start()
    begin(*arguments)


def _end_when_cut(lifeline: Connection) -> None:
    with suppress(EOFError):
        lifeline.recv()
    os._exit(0)
