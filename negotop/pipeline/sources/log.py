"""A log as a source."""

from collections import deque
from collections.abc import Generator
from contextlib import ExitStack
from datetime import datetime

from msgspec.structs import replace

from negotop.diagnose.findings.cycle_rules import exited
from negotop.inputs.logs import Log
from negotop.inputs.watching import pauses
from negotop.model.observed import Cycle
from negotop.moments import epoch_seconds
from negotop.pipeline.messages import Batch, Mode, Requests, Source, Status
from negotop.pipeline.sources.enricher import Enricher, PoolSource
from negotop.pipeline.sources.job_starts import JobStarts
from negotop.pipeline.sources.stall_check import StallCheck

_SHOWN_WHILE_LOADING = 60  # cycles
_HEAD_START = 0.5  # seconds for the first screen to be drawn before the history competes with it


class LogSource(Source):
    def __init__(
        self,
        log: Log,
        pool: PoolSource | None,
        starts: JobStarts | None,
        *,
        follow: bool,
        with_recent: bool,
        is_current: bool,
    ) -> None:
        """`with_recent` adds the cycles that may change, and the newest while history loads.

        `is_current`: the negotiator should be writing to it now.
        """
        self._log = log
        self._pool = pool
        self._follow = follow
        self._with_recent = with_recent
        self._stall_check = StallCheck(log, pool, follow, is_current)
        live_from = datetime.now().replace(microsecond=0) if follow else None
        self._enricher = Enricher(
            pool, starts, live_from, keeps_the_last=bool(log.stream.size) and not follow
        )
        self._preview: _Preview | None = None
        self._caught_up = False
        self._has_news = False  # since the recent cycles were last given out
        self.status = self._status()

    def last_time(self) -> datetime | None:
        return self._log.last_time()

    def batches(self, requests: Requests) -> Generator[Batch, None, None]:
        log, stop = self._log, requests.stop
        waits = pauses(log.stream.path, log.stream.poll_seconds, stop)
        with ExitStack() as closing:
            closing.callback(log.close)
            closing.callback(self._enricher.close)
            newest = log.newest() if self._with_recent and self._follow else None
            if newest:
                closing.callback(newest.close)
                self._preview = _Preview(newest, Enricher(self._pool, with_the_past=False))
                yield Batch(status=self._status(), recent=self._preview.read(None), far_ahead=True)
                stop.wait(_HEAD_START)
            while not stop.is_set() and not log.ended:
                yield replace(self._step(), kept=self._enricher.past.take_kept())
                if log.at_end and not log.ended:
                    next(waits, None)
            rest = self._enricher.finish()
            kept = self._enricher.past.take_kept()
            if rest or kept:
                yield Batch(status=self._status(), settled=rest, recent=[], kept=kept)

    def _step(self) -> Batch:
        log, enricher = self._log, self._enricher
        cycles = log.read()
        enricher.add(cycles, as_they_happen=self._caught_up or self._preview is not None)
        self._stall_check.note(cycles)
        if self._is_behind:
            self._has_news = True
            return self._while_behind(enricher.settle())

        self._caught_up = True
        self._preview = None
        has_news, self._has_news = self._has_news or bool(cycles), False
        wants_running = self._with_recent or enricher.wants_the_next_start
        running = log.running() if has_news and wants_running else None
        settled = enricher.finish() if log.ended else enricher.settle(running, self._follow)
        recent = None
        if self._with_recent and (has_news or settled):
            recent = enricher.unsettled(running or log.running())
        return Batch(status=self._status(), settled=settled, recent=recent)

    @property
    def _is_behind(self) -> bool:
        """An outage in the middle of the history is not its end."""
        stream = self._log.stream
        is_cut_off = bool(stream.problem) and not self._caught_up and stream.done < stream.size
        return is_cut_off or not self._log.at_end

    def _while_behind(self, settled: list[Cycle]) -> Batch:
        if self._preview:
            newest = self._preview.read(self._stall_check.latest)
            return Batch(status=self._status(), settled=settled, recent=newest, far_ahead=True)
        # One of the cycles that have just settled was the running one.
        recent = () if self._with_recent and settled else None
        return Batch(status=self._status(), settled=settled, recent=recent)

    def _status(self) -> Status:
        log, latest = self._log, self._stall_check.latest
        loading = None
        if log.stream.size and not self._caught_up:
            loading = round(min(1.0, log.stream.done / log.stream.size), 2)
        return Status(
            mode=Mode.LIVE if self._follow else Mode.REPLAY,
            source=log.stream.name,
            last_line=self._last_line(),
            behind=self._is_behind if self._follow else not log.ended,
            loading=loading,
            problem=log.problem,
            pool_problem=self._enricher.problem,
            alarm=self._stall_check.alarm() if self._caught_up else None,
            last_words=exited(latest) if latest and log.has_exited else None,
            ended=log.ended,
        )

    def _last_line(self) -> float | None:
        if not self._follow:
            latest = self._stall_check.latest
            return epoch_seconds(latest.start if latest else None)
        newest = self._preview.log if self._preview else self._log
        return newest.written()


class _Preview:
    """The end of the log, read by itself, to show until the whole history has been."""

    def __init__(self, log: Log, enricher: Enricher) -> None:
        self.log = log
        self._enricher = enricher
        self._cycles: deque[Cycle] = deque(maxlen=_SHOWN_WHILE_LOADING)
        self._running: list[Cycle] = []

    def read(self, loaded: Cycle | None) -> list[Cycle]:
        """The newest cycles, after the last one `loaded`."""
        self._take(self.log.read())
        if not self.log.at_end:
            while not self.log.at_end:
                self._take(self.log.read())
            self._running = self._enricher.unsettled(self.log.running())
        cycles = [*self._cycles, *self._running]
        if not loaded or not loaded.start:
            return cycles
        return [cycle for cycle in cycles if not cycle.start or cycle.start > loaded.start]

    def _take(self, cycles: list[Cycle]) -> None:
        self._enricher.add(cycles)
        self._cycles.extend(self._enricher.finish())
