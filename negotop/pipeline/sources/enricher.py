"""Adds what the log lacks to its cycles, from the pool and from job events."""

import time
from collections import deque
from datetime import datetime
from typing import NamedTuple, Protocol

from negotop.diagnose.examination import Examiner
from negotop.match.analysis import Analyst
from negotop.model.observed import Cycle
from negotop.moments import epoch_seconds
from negotop.pipeline.sources.job_starts import JobStarts
from negotop.pipeline.sources.pool_past import HasAPast, PoolPast
from negotop.pool.reading import Reading, fill_in

# Seconds that a cycle waits for the pool's answer before taking the last one. A survey gives up on
# a hung schedd within this time.
_PATIENCE = 20.0
_MOST_UNZONED = 30  # cycles that wait for the event log's zone to show


class PoolSource(HasAPast, Protocol):
    analyst: Analyst | None

    @property
    def busy(self) -> bool: ...

    @property
    def reading(self) -> Reading | None: ...

    @property
    def problem(self) -> str | None: ...

    def speaks_of(self, cycle: Cycle) -> bool:
        """Whether it may be held against a cycle that was over before negotop began."""

    def ask(self, since: float) -> None:
        """Begin to refresh the reading, without waiting, for a cycle that began at `since`."""

    def close(self) -> None: ...


class _Held(NamedTuple):
    cycle: Cycle
    asked: float | None  # when the pool was asked about it, if it was
    is_live: bool  # it began after negotop did


class Enricher:
    """Holds each finished cycle until all that belongs to it has come."""

    def __init__(
        self,
        pool: PoolSource | None,
        starts: JobStarts | None = None,
        live_from: datetime | None = None,
        keeps_the_last: bool = False,
        with_the_past: bool = True,
    ) -> None:
        """Cycles from `live_from` on get the pool's figures, which say nothing of earlier ones.

        `keeps_the_last` holds the newest cycle until the log has ended. Of those that share a
        pool, only one can be `with_the_past`.
        """
        self._keeps_the_last = keeps_the_last
        self._pool = pool
        self._starts = starts
        self._live_from = live_from
        self._held: deque[_Held] = deque()
        self._live = False
        self.past = PoolPast(pool if with_the_past else None)
        self._examiner = Examiner(runs=self.past.runs)

    @property
    def problem(self) -> str | None:
        return self._pool.problem if self._pool else None

    @property
    def wants_the_next_start(self) -> bool:
        return self._starts is not None

    def add(self, cycles: list[Cycle], as_they_happen: bool = False) -> None:
        for cycle in cycles:
            if as_they_happen and self._live_from and cycle.start:
                self._live |= cycle.start >= self._live_from
            asked = None
            if self._pool and (self._live or self._pool.speaks_of(cycle)):
                self._pool.ask(epoch_seconds(cycle.start) or 0)
                asked = time.time()
            if self._starts:
                self._starts.foresee(cycle)
            self._held.append(_Held(cycle, asked, self._live))

    def settle(self, running: Cycle | None = None, caught_up: bool = False) -> list[Cycle]:
        """The cycles that are ready. `running` is the one under way."""
        settled = []
        self.past.catch_up()
        if self._starts and caught_up:
            self._starts.settle_zone()
        while self._held and self._is_ready(running):
            settled.append(self._release(running))
        return settled

    def finish(self) -> list[Cycle]:
        self.past.catch_up()
        if self._starts:
            self._starts.settle_zone()
        return [self._release(None) for _ in range(len(self._held))]

    def unsettled(self, running: Cycle | None) -> list[Cycle]:
        """The cycles still held, and the one under way, with all that is known of them yet."""
        cycles = [self._with_pool(held.cycle, held.is_live) for held in self._held]
        if running:
            cycles.append(self._with_pool(running, self._live))
        return cycles

    def close(self) -> None:
        if self._pool:
            self._pool.close()
        if self._starts:
            self._starts.close()

    def _is_ready(self, running: Cycle | None) -> bool:
        if self._starts and not self._starts.knows_zone:
            return len(self._held) > _MOST_UNZONED
        if len(self._held) > 1:
            return True
        if self._keeps_the_last:
            return False
        asked = self._held[0].asked
        if asked and self._pool and self._pool.busy and time.time() < asked + _PATIENCE:
            return False
        return not self._starts or running is not None

    def _release(self, running: Cycle | None) -> Cycle:
        cycle, _, is_live = self._held.popleft()
        if self._starts:
            following = self._held[0].cycle if self._held else running
            cycle = self._starts.attach(cycle, following)
        cycle, analyst = self._filled_in(cycle, is_live)
        if is_live:
            cycle = self.past.with_changes(self.past.with_silences(cycle))
        return self._examiner.settle(cycle, analyst, is_live) if self._pool else cycle

    def _with_pool(self, cycle: Cycle, is_live: bool) -> Cycle:
        cycle, analyst = self._filled_in(cycle, is_live)
        return self._examiner.look_at(cycle, analyst, is_live) if analyst else cycle

    def _filled_in(self, cycle: Cycle, is_live: bool) -> tuple[Cycle, Analyst | None]:
        """With the accountant's figures; and the pool, if it speaks of that cycle."""
        pool = self._pool
        if not pool or not (is_live or pool.speaks_of(cycle)):
            return cycle, None
        reading = pool.reading
        if reading and (is_live or _is_read_after(reading, cycle)):
            cycle = fill_in(cycle, reading, time.time())
        return cycle, pool.analyst


def _is_read_after(reading: Reading, cycle: Cycle) -> bool:
    """The negotiator publishes its accounts as a cycle ends."""
    start = epoch_seconds(cycle.start)
    return start is not None and int(start) <= reading.taken <= start + (cycle.duration or 0) + 2
