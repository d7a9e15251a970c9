"""The dashboard's terminal: where its keys come from, and what happens when it closes."""

import io
import os
import select
import signal
import sys
import time
from threading import Thread
from typing import Any

from negotop.errors import NegotopError

_NO_TERMINAL = "the dashboard needs a terminal; `negotop report` prints text, and JSON with --json"
_REPEAT = 5  # seconds


class _Output(io.FileIO):
    """What cannot be written is dropped.

    An error would end Textual's writer thread, and the app would then wait for it for ever.
    """

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def has_terminal() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def take_the_terminal() -> None:
    if not has_terminal():
        raise NegotopError(_NO_TERMINAL)
    _take_the_keyboard()
    output = io.BufferedWriter(_Output(sys.stderr.fileno(), "w", closefd=False))
    text = io.TextIOWrapper(output, sys.stderr.encoding, "backslashreplace", line_buffering=True)
    sys.stderr = sys.__stderr__ = text  # type: ignore[misc]  # Textual draws on the second
    Thread(target=_end_with_the_terminal, daemon=True).start()


def _take_the_keyboard() -> None:
    """When standard input is a log, which has its own descriptor by now, keys come from the tty."""
    if not os.isatty(0):
        try:
            os.dup2(os.open("/dev/tty", os.O_RDONLY), 0)
        except OSError:
            raise NegotopError(_NO_TERMINAL) from None


def _end_with_the_terminal() -> None:
    """Under make, no SIGHUP is passed on, and Textual would read the dead terminal for ever."""
    poll = select.poll()
    poll.register(0, select.POLLHUP)
    has_closed = any(events & select.POLLHUP for _, events in poll.poll())
    while has_closed:  # under nohup, a signal is ignored until the app has started
        os.kill(os.getpid(), signal.SIGHUP)
        time.sleep(_REPEAT)
