"""Every cycle so far, by position: the settled ones in a store on disk, then the few that may still change."""

from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from threading import RLock
from typing import Literal, NamedTuple, Protocol

from negotop.model import Cycle, Finding

_CACHED = 5


class Point(NamedTuple):
    """One cycle, as the trends show it."""

    start: datetime | None
    duration: float | None
    matches: float | None
    rejections: float | None
    waiting: float | None


class Sample(NamedTuple):
    """One submitter or group in one cycle, as its plots show it."""

    priority: float | None
    matched: float | None
    usage: float | None


class Status(NamedTuple):
    mode: Literal["LIVE", "REPLAY", "SIMULATED"]
    source: str
    last_line: float | None = None  # seconds since the epoch
    loading: float | None = None  # how much of the history has been read, while that lasts
    problem: str | None = None
    alarm: Finding | None = None  # about the present, and so in no cycle
    about: str = ""
    ended: bool = False


class Update(NamedTuple):
    status: Status
    settled: Sequence[Cycle] = ()
    recent: Sequence[Cycle] | None = None  # None leaves them as they were
    afresh: bool = False  # forget everything before


class Store(Protocol):
    totals: tuple[int, int]

    def __len__(self) -> int: ...
    def cycle(self, position: int) -> Cycle: ...
    def text(self, position: int) -> str: ...
    def point(self, position: int) -> Point: ...
    def sample(self, position: int, name: str) -> Sample | None: ...
    def append(self, cycles: Iterable[Cycle]) -> None: ...
    def clear(self) -> None: ...


def point_of(cycle: Cycle) -> Point:
    waiting = [s.waiting for s in cycle.standings if not s.is_group and s.waiting is not None]
    return Point(cycle.start, cycle.duration, *cycle.totals, sum(waiting) if waiting or not cycle.standings else None)


def samples_of(cycle: Cycle) -> dict[str, Sample]:
    return {standing.name: Sample(standing.priority, standing.matched, standing.usage) for standing in cycle.standings}


class History:
    """One thread applies updates while another reads."""

    def __init__(self, store: Store, status: Status) -> None:
        self.status = status
        self.lock = RLock()  # hold it to read several things as of one moment
        self.on_change: Callable[[], object] = lambda: None
        self.generation = 0  # goes up when the history starts afresh
        self.viewed = 0  # the position on the screen, so that a simulation need not run far ahead
        self.last_key = 0.0  # on the monotonic clock, so that loading can give way to the keyboard
        self._store = store
        self._settled = len(store)
        self._totals = store.totals
        self._recent: Sequence[Cycle] = ()
        self._cache: OrderedDict[int, Cycle] = OrderedDict()

    def apply(self, update: Update) -> None:
        if update.afresh:
            with self.lock:
                self._store.clear()
                self._cache.clear()
                self._settled = self.viewed = 0
                self.generation += 1
        self._store.append(update.settled)
        with self.lock:
            changed = (len(self._store), update.status) != (self._settled, self.status) or update.recent is not None
            self._settled, self._totals, self.status = len(self._store), self._store.totals, update.status
            # While loading, these would push the cycle on the screen out of the cache.
            if update.settled and (update.status.loading is None or self.viewed not in self._cache):
                self._remember(self._settled - 1, update.settled[-1])
            if update.recent is not None:
                self._recent = update.recent
        if changed:
            self.on_change()

    def __len__(self) -> int:
        return self._settled + len(self._recent)

    def is_settled(self, position: int) -> bool:
        return position < self._settled

    @property
    def total_matches(self) -> int:
        return int(self._totals[0]) + sum(cycle.totals[0] or 0 for cycle in self._recent)

    def cycle(self, position: int) -> Cycle:
        with self.lock:
            if position >= self._settled:
                return self._recent[position - self._settled]
            cycle = self._cache.get(position) or self._store.cycle(position)
            self._remember(position, cycle)
            return cycle

    def prepare(self, position: int) -> None:
        """Read a cycle ahead of need, without holding up the thread that draws."""
        generation = self.generation
        if 0 <= position < self._settled and position not in self._cache:
            cycle = self._store.cycle(position)
            with self.lock:
                if generation == self.generation:
                    self._remember(position, cycle)

    def _remember(self, position: int, cycle: Cycle) -> None:
        self._cache[position] = cycle
        self._cache.move_to_end(position)
        if len(self._cache) > _CACHED:
            self._cache.popitem(last=False)

    def text(self, position: int) -> str:
        with self.lock:
            return self._store.text(position) if position < self._settled else self.cycle(position).text

    def point(self, position: int) -> Point:
        with self.lock:
            return self._store.point(position) if position < self._settled else point_of(self.cycle(position))

    def sample(self, position: int, name: str) -> Sample | None:
        with self.lock:
            if position >= self._settled:
                return samples_of(self.cycle(position)).get(name) if position < len(self) else None
        return self._store.sample(position, name)

    def find(self, moment: datetime) -> int:
        """The position of the last cycle that began by then, or of the first if none did."""
        with self.lock:
            after = bisect_right(range(len(self)), moment, key=lambda n: self.point(n).start or datetime.min)
        return max(0, after - 1)
