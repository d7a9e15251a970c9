"""Simulated time, and the things that are due in it."""

import heapq
from collections.abc import Callable


class Clock:
    def __init__(self, now: int) -> None:
        self.now = now
        self._due: list[tuple[int, int, Callable[[], None]]] = []
        self._set = 0  # things due at the same second happen in the order they were set

    def after(self, seconds: float, action: Callable[[], None]) -> None:
        self._set += 1
        heapq.heappush(self._due, (self.now + max(0, round(seconds)), self._set, action))

    def run_until(self, deadline: Callable[[], int]) -> None:
        """The deadline is asked anew after each action, since an action may bring it forward."""
        while self._due and self._due[0][0] <= deadline():
            self.now, _, action = heapq.heappop(self._due)
            action()
        self.now = max(self.now, deadline())
