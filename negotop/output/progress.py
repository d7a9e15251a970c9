"""Standard error: how far along a long job is, and what went wrong."""

import sys
import time
from typing import Self

from negotop.readable import clip, printable

_WIDTH = 24
_ERASE = "\r\x1b[K"


def complain(message: str) -> None:
    print(f"negotop: {printable(message)}", file=sys.stderr)


class Progress:
    """One line, on a terminal only. A bar is not drawn for the first `delay` seconds."""

    def __init__(self, shown: bool = True, delay: float = 0.5) -> None:
        self._shown = shown and sys.stderr.isatty()
        self._next = time.monotonic() + delay
        self._drawn = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def fraction(self, done: float | None, label: str) -> None:
        if time.monotonic() < self._next:
            return
        self._next = time.monotonic() + 0.1
        if done is None:
            self.say(label)
        else:
            bar = ("█" * round(done * _WIDTH)).ljust(_WIDTH, "░")
            self.say(f"{bar} {done:4.0%} {label}")

    def say(self, text: str) -> None:
        if self._shown:
            print(_ERASE + clip(printable(text), 78), end="", file=sys.stderr, flush=True)
            self._drawn = True

    def clear(self) -> None:
        if self._drawn:
            print(_ERASE, end="", file=sys.stderr, flush=True)
            self._drawn = False
