"""A second log, such as the MatchLog, read in step with the negotiator's cycles."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, TypeVar

from negotop.model.clock import HOUR, Folds, hour_of, may_repeat, steady

Item = TypeVar("Item")


@dataclass(slots=True)
class Entry(Generic[Item]):
    moment: datetime
    fold: int
    place: float
    item: Item


class Timeline(Generic[Item]):
    """Reads only as far ahead as the cycle in hand needs, so that memory stays small."""

    def __init__(self, read: Callable[[], list[tuple[datetime, Item]]]) -> None:
        """`read` gives the next items in the order of their file, or none if there are none yet."""
        self._read = read
        self._folds = Folds()
        self._entries: deque[Entry[Item]] = deque()
        self._unknown_fold: int | None = None

    def place_of(self, moment: datetime, fold: int | None) -> float:
        """Where a time of the NegotiatorLog lies. Ask about its first cycle first."""
        if self._unknown_fold is None:
            self._unknown_fold = self._align(moment, fold) if may_repeat(moment) else 0
        return steady(moment, self._unknown_fold if fold is None else fold)

    def peek(self) -> Entry[Item] | None:
        if self._entries or self._read_more():
            return self._entries[0]
        return None

    def before(self, place: float) -> Iterator[Entry[Item]]:
        """Takes the entries up to there."""
        while (self._entries or self._read_more()) and self._entries[0].place < place:
            yield self._entries.popleft()

    def ahead(self, place: float) -> Iterator[Item]:
        """Shows the items up to there, and leaves them to be taken."""
        while self.peek() and self._entries[-1].place < place and self._read_more():
            pass
        for entry in self._entries:
            if entry.place >= place:
                return
            yield entry.item

    def _read_more(self) -> bool:
        items = self._read()
        for moment, item in items:
            fold = self._folds.of(moment)
            self._entries.append(Entry(moment, fold, steady(moment, fold), item))
        return bool(items)

    def _align(self, opening: datetime, fold: int | None) -> int:
        """Of two logs that begin in a repeated hour, one that never steps back is in round two."""
        hour = hour_of(opening)
        while not self._reaches(hour + HOUR) and self._read_more():
            pass
        within = [entry for entry in self._entries if hour_of(entry.moment) == hour]
        if any(entry.fold for entry in within):
            return 1
        if fold == 0 and within and within[0] is self._entries[0] and self._reaches(hour + HOUR):
            for entry in within:
                entry.fold = 1
                entry.place = steady(entry.moment, 1)
        return 0

    def _reaches(self, moment: datetime) -> bool:
        return bool(self._entries) and self._entries[-1].moment >= moment
