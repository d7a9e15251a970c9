"""Every cycle so far, by position: the settled ones on disk, then the few that may still change."""

import time
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import pairwise
from pathlib import Path
from threading import RLock

from msgspec.structs import replace

from negotop import limits
from negotop.errors import NegotopError
from negotop.model.changes import DatedChanges
from negotop.model.clock import HOUR, hour_of
from negotop.model.codes import Origin
from negotop.model.concluded import Explained
from negotop.model.series import Point, Sample, Totals, point_of
from negotop.past.sampling import samples_of
from negotop.pipeline.explaining import explain_stored
from negotop.pipeline.messages import Status, Update
from negotop.store.database import Unavailable
from negotop.store.recording import Recording, pack
from negotop.store.scratch import Scratch

_CACHED = 5
_NEWEST = 2  # the one on the screen, and the first that a step back needs
_MOST_UNSTORED = 10
_CHANGES_SHOWN = 3  # cycles
_RETRY = 1.0  # seconds
_NO_ROOM = "TMPDIR is full, so some cycles cannot be stepped back to; --record is not affected"


class History:
    """A subscriber. One thread gives it updates while another reads."""

    def __init__(self, status: Status, new_store: Callable[[], Recording]) -> None:
        self.status = status
        self.lock = RLock()  # hold it to read several things as of one moment
        self.on_change: Callable[[], object] = lambda: None
        self.generation = 0  # goes up when the history starts afresh
        self.kept_in: Path | None = None  # a recording that may have these cycles' runs
        self._new_store = new_store
        self._begin()

    @classmethod
    def temporary(cls, status: Status, most_bytes: float = limits.HISTORY) -> "History":
        return cls(status, partial(Scratch, most_bytes))

    def _begin(self) -> None:
        self._store = self._new_store()
        self._stored = len(self._store)
        self._stored_matches = self._store.total_matches
        self._unstored: list[Explained] = []  # for want of room
        self._lost_matches = 0
        self._not_before = 0.0
        self._recent: Sequence[Explained] = ()
        self._cache: OrderedDict[int, Explained] = OrderedDict()
        self._newest: list[Explained] = []  # apart, so that loading leaves the cache alone

    def take(self, update: Update) -> None:
        if update.afresh:
            with self.lock:
                self._store.close()
                self._begin()
                self.generation += 1
        settled = [*self._unstored, *update.settled]
        unstored = self._try_to_store(settled)
        status = update.status
        if unstored and not status.problem:
            status = replace(status, problem=_NO_ROOM)
        with self.lock:
            has_news = update.settled or update.recent is not None or status != self.status
            if len(self._store) != self._stored:
                has_news = True
                self._newest = [*self._newest, *settled][-_NEWEST:] if settled else []
            self._stored = len(self._store)
            self._stored_matches = self._store.total_matches
            self._lost_matches += _matches_in(unstored[:-_MOST_UNSTORED])
            self._unstored = unstored[-_MOST_UNSTORED:]
            self.status = status
            if update.recent is not None:
                self._recent = update.recent
        if has_news:
            self.on_change()

    def _try_to_store(self, cycles: list[Explained]) -> list[Explained]:
        """Returns those that there was no room for."""
        if not cycles or time.monotonic() < self._not_before:
            return cycles
        before = len(self._store)
        with suppress(Unavailable):
            self._store.append([pack(explained) for explained in cycles])
        if len(self._store) > before:
            return []
        self._not_before = time.monotonic() + _RETRY
        return cycles

    def __len__(self) -> int:
        return self._stored + len(self._unstored) + len(self._recent)

    def keeps_its_place(self, position: int) -> bool:
        return position < self._stored

    @property
    def total_matches(self) -> int:
        in_memory = _matches_in([*self._unstored, *self._recent])
        return self._stored_matches + self._lost_matches + in_memory

    def at(self, position: int) -> Explained:
        with self.lock:
            if position >= self._stored:
                return [*self._unstored, *self._recent][position - self._stored]
            explained = self._at_hand(position) or explain_stored(self._store, position)
            self._remember(position, explained)
            return explained

    def prepare(self, position: int) -> None:
        """Read a cycle ahead of need, without holding up the thread that draws."""
        generation = self.generation
        if 0 <= position < self._stored and not self._at_hand(position):
            explained = explain_stored(self._store, position)
            with self.lock:
                if generation == self.generation:
                    self._remember(position, explained)

    def read(self, position: int) -> Explained:
        """One of many, for another thread. The screen's own stay at hand."""
        if position < self._stored:
            return explain_stored(self._store, position)
        with self.lock:
            if position >= len(self):
                raise NegotopError("the history has begun afresh")
            return self.at(position)

    def _at_hand(self, position: int) -> Explained | None:
        from_the_end = self._stored - position
        if 0 < from_the_end <= len(self._newest):
            return self._newest[-from_the_end]
        return self._cache.get(position)

    def _remember(self, position: int, explained: Explained) -> None:
        self._cache[position] = explained
        self._cache.move_to_end(position)
        if len(self._cache) > _CACHED:
            self._cache.popitem(last=False)

    def point(self, position: int) -> Point:
        with self.lock:
            if position < self._stored:
                return self._store.point(position)
            return point_of(self.at(position))

    def sample(self, position: int, name: str) -> Sample | None:
        with self.lock:
            if position >= len(self):
                return None
            if position >= self._stored:
                return samples_of(self.at(position)).get(name)
        return self._store.sample(position, name)

    @property
    def changed(self) -> Sequence[int]:
        """The positions of the stored cycles that show a change to the pool, in order."""
        return self._store.changed

    def changes_until(self, position: int) -> DatedChanges:
        """The last few up to that cycle, and within an hour of it. The newest is first."""
        with self.lock:
            end = bisect_right(self.changed, position)
            latest = reversed(self.changed[max(0, end - _CHANGES_SHOWN) : end])
            dated = ((self._start_at(each), self._store.changes(each)) for each in latest)
            return [each for each in dated if self._start_at(position) - each[0] <= HOUR]

    def totals(
        self, since: datetime | None = None, until: datetime | None = None
    ) -> dict[str, Totals]:
        """Over the settled cycles."""
        return self._store.totals(since, until)

    @property
    def extent(self) -> tuple[datetime, datetime] | None:
        """When the first and the last settled cycle began, if their log has dates."""
        with self.lock:
            places = range(self._stored)
            starts = [
                next(filter(None, (self.point(n).start for n in each)), None)
                for each in (places, places[::-1])
            ]
        first, last = starts
        first, _ = self._store.pruned() or (first, None)
        return (first, last) if first and last and first < last and first.year > 1 else None

    @property
    def is_simulated(self) -> bool:
        return bool(len(self)) and self.at(len(self) - 1).cycle.origin is Origin.ENGINE

    def parts(self, slices: int) -> list[tuple[datetime, datetime]]:
        """That many equal parts of its time, or fewer if cycles are few."""
        extent = self.extent
        if not extent:
            return []
        first, last = extent
        slices = max(1, min(slices, self._stored // 2))
        pruned = self._store.pruned()
        if pruned:
            slices = max(1, min(slices, (last - first) // HOUR))
        edges = [first + (last - first) * n / slices for n in range(slices + 1)]
        edges = sorted({_on_an_edge(edge, pruned) for edge in edges})
        return list(pairwise(edges))

    def widened(self, since: datetime, until: datetime) -> tuple[datetime, datetime]:
        """The least period around this one that can be added up: pruned hours cannot be cut."""
        pruned = self._store.pruned()
        if _on_an_edge(until, pruned) != until:
            until = hour_of(until) + HOUR
        return _on_an_edge(since, pruned), until

    def find(self, moment: datetime) -> int:
        """The position of the last cycle that began by then, or of the first if none did."""
        with self.lock:
            after = bisect_right(range(len(self)), moment, key=self._start_at)
        return max(0, after - 1)

    def _start_at(self, position: int) -> datetime:
        return self.point(position).start or datetime.min


def _on_an_edge(moment: datetime, pruned: tuple[datetime, datetime] | None) -> datetime:
    if pruned and pruned[0] < moment < pruned[1]:
        return max(pruned[0], hour_of(moment))
    return moment


def _matches_in(cycles: Sequence[Explained]) -> int:
    return sum(explained.cycle.total_matches or 0 for explained in cycles)
