"""A log as a series of updates, for the dashboard and for reports alike."""

import time
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from threading import Event

from negotop.explain.cycle_rules import stopped
from negotop.history import Status, Update
from negotop.model import Cycle
from negotop.sources.enrich import Enricher, JobEvents, PoolSource
from negotop.sources.logs import Log
from negotop.sources.watching import pauses

_SHOWN_WHILE_LOADING = 60  # cycles


class LogFeed:
    def __init__(self, log: Log, pool: PoolSource | None, events: JobEvents | None, follow: bool) -> None:
        self._log, self._pool, self._events, self._follow = log, pool, events, follow
        self._started = datetime.now().replace(microsecond=0)
        self._enricher = Enricher(pool, events, self._started if follow else None)
        self._caught_up = False
        self._latest: Cycle | None = None
        self._latest_seen = 0.0

    def status(self, log: Log | None = None) -> Status:
        stream, whole = (log or self._log).stream, self._log.stream
        loading = min(1.0, whole.done / whole.size) if whole.size and not self._caught_up else None
        overdue = self._follow and self._latest and stopped(self._latest, time.time() - self._latest_seen)
        return Status(
            mode="LIVE" if self._follow else "REPLAY",
            source=stream.name,
            last_line=stream.written or None,
            loading=loading and round(loading, 2),
            problem=self._log.problem or (self._pool.problem if self._pool else None),
            alarm=overdue or None,
            ended=self._log.ended,
        )

    def updates(self, stop: Event, with_recent: bool = False) -> Iterator[Update]:
        """`with_recent` also gives the cycles that may still change, and the newest ones while history loads."""
        log = self._log
        newest = log.newest() if with_recent and self._follow else None
        waits = pauses(log.stream.path, log.stream.poll_seconds, stop)
        preview = newest and _Preview(newest, Enricher(self._pool, None, None))
        changed = answering = False
        try:
            while not stop.is_set() and not log.ended:
                if preview and (recent := preview.read(self._latest)) is not None:
                    yield Update(self.status(newest), recent=recent)
                cycles = log.read()
                self._enricher.add(cycles, as_they_happen=self._caught_up or bool(preview))
                if cycles:
                    self._latest, self._latest_seen = cycles[-1], log.stream.written
                self._caught_up |= log.at_end
                changed |= not log.at_end or log.ended or answering != (answering := bool(self._pool and self._pool.busy))
                running = log.running() if changed and log.at_end and (with_recent or self._events) else None
                settled = self._enricher.settle(running and running.start, final=log.ended)
                recent = None
                if with_recent and log.at_end and (changed or settled):
                    recent, preview = self._enricher.unsettled(running or log.running()), None
                elif preview:
                    recent = preview.after(self._latest) if settled else None
                elif with_recent and settled:
                    recent = []
                changed &= not log.at_end
                yield Update(self.status(newest if preview else None), settled, recent)
                if log.at_end and not log.ended:
                    next(waits, None)
            if rest := self._enricher.settle(None, final=True):
                yield Update(self.status(), rest, [])
        finally:
            for source in filter(None, (log, newest, self._events, self._pool)):
                source.close()


class _Preview:
    def __init__(self, log: Log, enricher: Enricher) -> None:
        self._log, self._enricher = log, enricher
        self._cycles: deque[Cycle] = deque(maxlen=_SHOWN_WHILE_LOADING)
        self._running: list[Cycle] = []
        self._next_look = 0.0

    def read(self, loaded: Cycle | None) -> list[Cycle] | None:
        """The cycles to show, if there is anything new."""
        if time.monotonic() < self._next_look:
            return None
        self._next_look = time.monotonic() + self._log.stream.poll_seconds / 4
        news = False
        while True:
            self._enricher.add(self._log.read(), as_they_happen=False)
            self._cycles.extend(self._enricher.settle(None, final=True))
            if self._log.at_end:
                break
            news = True
        if not news:
            return None
        self._running = self._enricher.unsettled(self._log.running())
        return self.after(loaded)

    def after(self, loaded: Cycle | None) -> list[Cycle]:
        reached = loaded and loaded.start
        return [c for c in (*self._cycles, *self._running) if not (reached and c.start and c.start <= reached)]
