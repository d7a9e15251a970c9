"""Adds what the log lacks to its cycles, from the pool and from job events, and explains them."""

import time
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from typing import Protocol

from negotop.errors import NegotopError
from negotop.explain.explainer import explain
from negotop.explain.starts import StartTracker
from negotop.explain.story import Memory
from negotop.inputs.streams.stream import Stream
from negotop.log.events import EventReader, JobEvent
from negotop.model import Cycle
from negotop.pool.analysis import Analyst
from negotop.pool.reading import Reading, fill_in

_PATIENCE = 10.0  # seconds that a finished cycle waits for the pool's answer before settling for the last one


class PoolSource(Protocol):
    analyst: Analyst | None
    busy: bool
    is_live: bool  # it keeps asking, so what it holds is of the present only

    @property
    def reading(self) -> Reading | None: ...

    @property
    def problem(self) -> str | None: ...

    def ask(self, since: float) -> None:
        """Begin to refresh the reading, without waiting, for a cycle that began at `since`."""

    def close(self) -> None: ...


class JobEvents:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._reader = EventReader(datetime.fromtimestamp(stream.written))
        self._events: deque[JobEvent] = deque()
        self._tracker = StartTracker()

    def attach(self, cycle: Cycle, before: datetime) -> Cycle:
        return self._tracker.attach(cycle, self._take(before))

    def _take(self, before: datetime) -> Iterator[JobEvent]:
        while self._events or self._read_more():
            if self._events[0].moment >= before.replace(microsecond=0):
                return
            yield self._events.popleft()

    def _read_more(self) -> bool:
        for text in self._stream.pieces():
            self._events.extend(self._reader.feed(text))
            if self._events:
                return True
        if not self._reader.recognised and (self._stream.ended or self._stream.done > 1000):
            raise NegotopError(f"{self._stream.name} holds no job events in the text format")
        return False

    def close(self) -> None:
        self._stream.close()


class Enricher:
    """Holds each finished cycle until all that belongs to it has come."""

    def __init__(self, pool: PoolSource | None, events: JobEvents | None, live_from: datetime | None) -> None:
        """Cycles that begin after `live_from` get the pool's figures. Those of today say nothing of earlier ones."""
        self._pool, self._events, self._live_from = pool, events, live_from
        self._memory = Memory()
        self._waiting: deque[tuple[Cycle, float | None]] = deque()  # with when the pool was asked for it
        self._live = False

    def add(self, cycles: list[Cycle], as_they_happen: bool) -> None:
        for cycle in cycles:
            self._live |= bool(as_they_happen and self._live_from and cycle.start and cycle.start >= self._live_from)
            if self._live and self._pool:
                self._pool.ask(cycle.start.timestamp() if cycle.start else 0)
            self._waiting.append((cycle, time.time() if self._live else None))

    def settle(self, next_start: datetime | None, final: bool) -> list[Cycle]:
        """`next_start` is that of a cycle under way."""
        settled = []
        while self._waiting:
            cycle, asked = self._waiting[0]
            following = self._waiting[1][0].start if len(self._waiting) > 1 else next_start
            if not final and len(self._waiting) == 1:
                answer_due = asked and self._pool and self._pool.busy and time.time() < asked + _PATIENCE
                if answer_due or (self._events and not following):
                    break
            self._waiting.popleft()
            if self._events:
                cycle = self._events.attach(cycle, following or datetime.max)
            cycle, self._memory = self._explain(cycle, self._memory, bool(asked))
            settled.append(cycle)
        return settled

    def unsettled(self, running: Cycle | None) -> list[Cycle]:
        """The cycles still held, and the one under way, as well as they can be explained yet."""
        cycles = []
        memory = self._memory
        for cycle, live in [*self._waiting, *([(running, self._live)] if running else [])]:
            cycle, memory = self._explain(cycle, memory, bool(live))
            cycles.append(cycle)
        return cycles

    def _explain(self, cycle: Cycle, memory: Memory, live: bool) -> tuple[Cycle, Memory]:
        pool = self._pool
        if pool and pool.reading and live:
            cycle = fill_in(cycle, pool.reading, time.time())
        return explain(cycle, memory, pool.analyst if pool and (live or not pool.is_live) else None)
