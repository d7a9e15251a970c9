"""Finds the place where an earlier reading of a log left off."""

from datetime import datetime

from negotop.model.clock import steady
from negotop.model.observed import Cycle


class Bookmark:
    def __init__(self, start: datetime | None, fold: int | None) -> None:
        """They are those of the last cycle that was read, if any was."""
        self.is_rereading = start is not None
        self.was_found = False
        self._place = _place(start, fold)

    def is_new(self, cycle: Cycle) -> bool:
        place, marked = _place(cycle.start, cycle.fold), self._place
        if marked is None:
            return True
        if place == marked:
            self.was_found = True
            return False
        if self.is_rereading and (place is None or place < marked):
            return False
        self._place, self.is_rereading = None, False
        return True

    def reach_the_end(self) -> None:
        """Whatever is written from now on is new, even if the clock was set back."""
        self.is_rereading = False


def _place(start: datetime | None, fold: int | None) -> float | None:
    return steady(start, fold) if start else None
