"""One line on a terminal's standard error that says how far along a long job is."""

import sys
import time

from negotop.words import clip, printable

_WIDTH = 24


class Progress:
    def __init__(self, delay: float = 0.5) -> None:
        """Nothing is drawn for the first `delay` seconds, nor ever if standard error is not a terminal."""
        self._next = time.monotonic() + delay if sys.stderr.isatty() else float("inf")
        self._drawn = False

    def fraction(self, done: float, label: str) -> None:
        if time.monotonic() >= self._next:
            filled = round(done * _WIDTH)
            self.say(f"{'█' * filled}{'░' * (_WIDTH - filled)} {done:4.0%} {label}")
            self._next = time.monotonic() + 0.1

    def say(self, text: str) -> None:
        if self._next != float("inf"):
            print(f"\r\x1b[K{clip(printable(text), 78)}", end="", file=sys.stderr, flush=True)
            self._drawn = True

    def clear(self) -> None:
        if self._drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._drawn = False
