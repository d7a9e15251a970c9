"""After the dashboard has closed, lets the recording catch up with the log."""

import os
import select
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from negotop.errors import NegotopError
from negotop.output.progress import Progress, complain
from negotop.pipeline.recorder import Recorder
from negotop.pipeline.route import Route

_POLL = 0.05  # seconds


def finish_recording(route: Route, recorder: Recorder, at_once: bool) -> None:
    """`at_once` is for a signal, after which nobody is there to wait."""
    route.subscribers = []
    route.finish()
    if not at_once:
        with suppress(KeyboardInterrupt):
            _wait(route)
    route.stop()
    if route.status.behind and not route.status.failed:
        if not at_once:
            raise NegotopError(recorder.shortfall())
        with suppress(OSError):  # the terminal may be gone
            complain(recorder.shortfall())


def _wait(route: Route) -> None:
    with Progress(delay=0) as progress, _single_keys():
        while not route.has_ended(within=_POLL) and b"q" not in _typed():
            if route.status.behind:
                progress.fraction(route.status.loading, "finishing the recording; q stops it")


@contextmanager
def _single_keys() -> Iterator[None]:
    before = termios.tcgetattr(0)
    tty.setcbreak(0, termios.TCSANOW)
    try:
        yield
    finally:
        termios.tcsetattr(0, termios.TCSAFLUSH, before)


def _typed() -> bytes:
    readable, _, _ = select.select([0], [], [], 0)
    return os.read(0, 1024) if readable else b""
