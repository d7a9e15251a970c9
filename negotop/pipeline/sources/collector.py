"""A live pool as a source, for a machine that has no NegotiatorLog."""

import time
from collections.abc import Generator
from contextlib import closing

from msgspec.structs import replace

from negotop.diagnose.examination import Examiner
from negotop.diagnose.findings.cycle_rules import absent
from negotop.diagnose.timing import LONG
from negotop.inputs.pools.published import cycle_from
from negotop.inputs.pools.watcher import LivePool
from negotop.model.concluded import Finding
from negotop.model.observed import Cycle
from negotop.pipeline.messages import Batch, Mode, Requests, Source, Status
from negotop.pipeline.sources.pool_past import PoolPast

_USUAL_PAUSE = 20.0
_POLL = 0.25


class CollectorSource(Source):
    def __init__(self, pool: LivePool) -> None:
        self.status = Status(mode=Mode.LIVE, source=pool.name)
        self._pool = pool
        self._past = PoolPast(pool)
        self._examiner = Examiner(runs=self._past.runs)
        self._asked = 0.0
        self._began = time.time()
        self._latest: float | None = None

    def batches(self, requests: Requests) -> Generator[Batch, None, None]:
        with closing(self._pool):
            while not requests.stop.is_set():
                self._ask_when_due()
                self._past.catch_up()
                cycles = self._new_cycles()
                status = replace(
                    self.status,
                    last_line=self._latest,
                    pool_problem=self._pool.problem,
                    alarm=self._alarm(),
                )
                yield Batch(status=status, settled=cycles, kept=self._past.take_kept())
                requests.stop.wait(_POLL)

    def _alarm(self) -> Finding | None:
        """A negotiator that is only busy still publishes its accounts."""
        analyst = self._pool.analyst
        trouble = analyst.pool.negotiator_trouble if analyst else None
        is_quiet = time.time() - (self._latest or self._began) > LONG
        return absent(trouble) if trouble and is_quiet else None

    def _ask_when_due(self) -> None:
        pool = self._pool
        settings = pool.reading.settings if pool.reading else {}
        delay = settings.get("NEGOTIATOR_CYCLE_DELAY", "")  # no two cycles are closer than this
        pause = max(2, int(delay)) if delay.isdecimal() else _USUAL_PAUSE
        if not pool.busy and time.monotonic() - self._asked >= pause:
            self._asked = time.monotonic()
            pool.ask()

    def _new_cycles(self) -> list[Cycle]:
        reading, analyst = self._pool.reading, self._pool.analyst
        if not reading or reading.taken == self._latest or self._pool.busy:
            return []
        self._latest = reading.taken
        cycle = self._past.with_changes(cycle_from(reading, self._pool.figures, time.time()))
        return [self._examiner.settle(cycle, analyst, is_latest=True)]
