"""Holds the starts that the engine expects of a followed pool against what then happens."""

from collections.abc import Iterable
from dataclasses import dataclass

from negotop.classad.classads import number
from negotop.engine.stop_reasons import JobKey
from negotop.model.observed import Cycle, StartsSeen
from negotop.moments import epoch_seconds
from negotop.pool.state import Pool

_CYCLES = 2  # the first makes the match, and by the end of the second the start shows


@dataclass(slots=True)
class _Expectation:
    made: int
    cycles: int = 0  # that have begun since
    is_counted: bool = False


class ExpectedStarts:
    """Each job counts once. It has started when it is idle no more."""

    def __init__(self) -> None:
        self._open: dict[JobKey, _Expectation] = {}

    def settle(self, cycle: Cycle, pool: Pool) -> StartsSeen:
        """Those that this cycle and the pool after it settle."""
        began = epoch_seconds(cycle.start) or 0
        idle = _IdleJobs(pool)
        came = missed = 0
        for key, expected in list(self._open.items()):
            expected.cycles += began > expected.made
            if key[0] in pool.silent_schedds:
                del self._open[key]
            elif key not in idle:
                came += not self._open.pop(key).is_counted
            elif expected.cycles >= _CYCLES and pool.now >= began and not expected.is_counted:
                expected.is_counted = True
                missed += 1
        return StartsSeen(came, missed)

    def expect(self, jobs: Iterable[JobKey], now: int) -> None:
        for key in jobs:
            if key not in self._open and "+" not in key[1]:
                self._open[key] = _Expectation(now)


class _IdleJobs:
    """A grouped ad gives only the first and the last id, so those between are taken to be idle."""

    def __init__(self, pool: Pool) -> None:
        self._single: set[JobKey] = set()
        self._spans: dict[tuple[str, str], list[range]] = {}
        for job in (job for jobs in pool.idle.values() for job in jobs):
            self._single.add((job.schedd, job.id))
            if "lastprocid" in job.ad:
                span = range(int(number(job.ad, "procid")), int(number(job.ad, "lastprocid")) + 1)
                self._spans.setdefault((job.schedd, job.ad["clusterid"]), []).append(span)

    def __contains__(self, key: JobKey) -> bool:
        cluster, _, proc = key[1].partition(".")
        spans = self._spans.get((key[0], cluster), ())
        return key in self._single or any(int(proc) in span for span in spans)
