"""The service forecasts now and then, so that `when` can tell how such forecasts turn out here."""

import os
from collections.abc import Generator
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from random import Random

from msgspec import structs

from negotop.commands.options import PoolOptions
from negotop.commands.pools import Pools
from negotop.inputs.workers import Workers
from negotop.model.forecast import Foretold
from negotop.model.kept import Kept
from negotop.pipeline.messages import Batch, Requests, Source

_LEAST_PAUSE = 1800  # seconds from one to the next
_REST = 200  # and at least so many times as long as the last one took
_JOBS = 40  # of each


class Foretelling(Source):
    """Another process does the work, on one core, from the recording that this source feeds."""

    def __init__(self, source: Source, recording: Path) -> None:
        self.status = source.status
        self._source, self._recording = source, recording
        self._work: tuple[Workers, Future[tuple[list[Foretold], float]]] | None = None
        self._saved = 0  # when the newest pool in the recording was taken
        self._due: float | None = None  # by the same clock

    def batches(self, requests: Requests) -> Generator[Batch, None, None]:
        try:
            with closing(self._source.batches(requests)) as batches:
                for batch in batches:
                    yield self._with_what_is_done(batch)
                    self._begin_if_due(batch.kept)
        finally:
            if self._work:
                self._work[0].close()

    def _begin_if_due(self, recorded: Kept) -> None:
        """Not at once, so that a service that keeps being restarted does not keep forecasting."""
        if not recorded.pool or self._work:
            return
        self._saved = recorded.pool.facts.taken
        if self._due is None:
            self._due = self._saved + _LEAST_PAUSE
        if self._saved >= self._due:
            self._due = self._saved + _LEAST_PAUSE
            with suppress(OSError, BrokenProcessPool):  # the machine may be out of memory
                workers = Workers(1, _keep_to_one_core)
                self._work = workers, workers.submit(foretell, str(self._recording))

    def _with_what_is_done(self, batch: Batch) -> Batch:
        """One that fails is left out. The service has more important work."""
        if not self._work or not self._work[1].done():
            return batch
        (workers, result), self._work = self._work, None
        workers.close()
        told, seconds = ([], 0.0) if result.exception() else result.result()
        self._due = self._saved + max(_LEAST_PAUSE, _REST * seconds)
        return structs.replace(batch, kept=batch.kept.followed_by(Kept(forecast=told)))


def _keep_to_one_core() -> None:
    if hasattr(os, "sched_setaffinity"):
        with suppress(OSError):
            os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])


def foretell(recording: str) -> tuple[list[Foretold], float]:
    """For some of the jobs that get a time, with the CPU seconds that it took."""
    from negotop.commands.histories import Past  # the service itself needs none of this
    from negotop.whatif.forecasts import forecast

    setup = Past(Pools(PoolOptions(pool=recording)), quietly=True).for_forecast()
    if not setup.knows_run_times:
        return [], 0
    waits = forecast(replace(setup, hindsight=None), None, None, lambda _: None).hopeful
    timed = [each for each in waits if each.start.likely is not None]
    told = []
    for wait in Random(setup.pool.now).sample(timed, min(_JOBS, len(timed))):
        cluster, proc = map(int, wait.job.split("."))
        told.append(Foretold(setup.pool.now, wait.schedd, cluster, proc, wait.start))
    used = os.times()
    return told, used.user + used.children_user
