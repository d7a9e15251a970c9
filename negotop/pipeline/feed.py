"""A log as a series of updates, for the dashboard and for reports alike."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import datetime
from threading import Event

from negotop.explain.cycle_rules import stopped
from negotop.inputs.logs import Log
from negotop.inputs.watching import pauses
from negotop.model import Cycle
from negotop.moments import epoch_seconds
from negotop.pipeline.enrich import Enricher, JobEvents, PoolSource
from negotop.pipeline.history import Status, Update

_SHOWN_WHILE_LOADING = 60  # cycles
_HEAD_START = 0.5  # seconds for the first screen to be drawn before the history competes with it


class LogFeed:
    def __init__(self, log: Log, pool: PoolSource | None, events: JobEvents | None, follow: bool) -> None:
        self._log, self._pool, self._events, self._follow = log, pool, events, follow
        self._enricher = Enricher(pool, events, datetime.now().replace(microsecond=0) if follow else None)
        self._preview: _Preview | None = None
        self._caught_up = False
        self._latest: Cycle | None = None
        self._latest_seen = 0.0
        self._stale = False  # the cycles that may still change have, since they were last given out

    def updates(self, stop: Event, with_recent: bool = False) -> Iterator[Update]:
        """`with_recent` also gives the cycles that may still change, and the newest ones while history loads."""
        log = self._log
        waits = pauses(log.stream.path, log.stream.poll_seconds, stop)
        with ExitStack() as closing:
            for source in (log, self._events, self._pool):
                if source:
                    closing.callback(source.close)
            if with_recent and self._follow and (newest := log.newest()):
                closing.callback(newest.close)
                self._preview = _Preview(newest, Enricher(self._pool, None, None))
                yield Update(self._status(), recent=self._preview.read(None))
                stop.wait(_HEAD_START)
            while not stop.is_set() and not log.ended:
                yield self._step(with_recent)
                if log.at_end and not log.ended:
                    next(waits, None)
            if rest := self._enricher.settle(None, final=True):
                yield Update(self._status(), rest, [])

    def _step(self, with_recent: bool) -> Update:
        log, enricher = self._log, self._enricher
        cycles = log.read()
        enricher.add(cycles, as_they_happen=self._caught_up or bool(self._preview))
        if cycles:
            self._latest, self._latest_seen = cycles[-1], log.stream.written
        self._caught_up |= log.at_end
        self._stale |= not log.at_end or bool(cycles)
        running = log.running() if log.at_end and self._stale and (with_recent or self._events) else None
        settled = enricher.settle(running.start if running else None, final=log.ended)
        recent: list[Cycle] | None = None
        if with_recent and log.at_end and (self._stale or settled):
            recent, self._preview = enricher.unsettled(running or log.running()), None
        elif self._preview:
            recent = self._preview.read(self._latest)
        elif with_recent and settled:
            recent = []
        self._stale &= not log.at_end
        return Update(self._status(), settled, recent)

    def _status(self) -> Status:
        stream = self._log.stream
        loading = min(1.0, stream.done / stream.size) if stream.size and not self._caught_up else None
        overdue = self._follow and self._caught_up and self._latest
        written = (self._preview.log.stream if self._preview else stream).written or None
        return Status(
            mode="LIVE" if self._follow else "REPLAY",
            source=stream.name,
            last_line=written if self._follow else epoch_seconds(self._latest.start if self._latest else None),
            loading=loading and round(loading, 2),
            problem=self._log.problem or (self._pool.problem if self._pool else None),
            alarm=stopped(overdue, time.time() - self._latest_seen) if overdue else None,
            ended=self._log.ended,
        )


class _Preview:
    """The end of the log, read by itself, to show until the reading of the whole history gets there."""

    def __init__(self, log: Log, enricher: Enricher) -> None:
        self.log, self._enricher = log, enricher
        self._cycles: deque[Cycle] = deque(maxlen=_SHOWN_WHILE_LOADING)
        self._running: list[Cycle] = []

    def read(self, loaded: Cycle | None) -> list[Cycle]:
        """The newest cycles, after the last one `loaded`."""
        pieces = 0
        while not pieces or not self.log.at_end:
            pieces += 1
            self._enricher.add(self.log.read(), as_they_happen=False)
            self._cycles.extend(self._enricher.settle(None, final=True))
        if pieces > 1:
            self._running = self._enricher.unsettled(self.log.running())
        reached = loaded.start if loaded else None
        return [c for c in (*self._cycles, *self._running) if not (reached and c.start and c.start <= reached)]
