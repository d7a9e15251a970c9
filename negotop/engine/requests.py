"""Requests: how a schedd offers one submitter's idle jobs to the negotiator."""

from collections import Counter
from collections.abc import Callable, Iterator

from msgspec import Struct

from negotop.classad.classads import number
from negotop.engine.autoclusters import Autocluster
from negotop.engine.backlog import Run, Runs
from negotop.engine.concurrency import wanted_limits
from negotop.model.codes import Hold
from negotop.pool.jobs import Job

# Such jobs are left out before the requests are formed, so those on either side can be one request.
_UNLISTED = (Hold.COOL_DOWN, Hold.JOB_CONSTRAINT)
# The schedd knows nothing of the negotiator's constraint when it chooses a job for a slot.
_CAN_RUN = (None, Hold.JOB_CONSTRAINT)


class Request(Struct, frozen=True, gc=False):
    """Consecutive jobs of one autocluster, all logged under the first."""

    job: Job
    autocluster: Autocluster
    count: int
    run: Run  # that the first is in

    def of(self, count: int) -> "Request":
        return Request(self.job, self.autocluster, count, self.run)


class Queue:
    """One submitter's unmatched jobs on one schedd in one cycle, in the order of their offer."""

    def __init__(self, runs: Runs, singly: bool) -> None:
        """`singly`: each job is a request of its own."""
        self._runs = runs
        self._singly = singly
        self._taken: dict[Run, int] = {}  # so many of its first have their match
        self.taken = 0

    def __iter__(self) -> Iterator[Run]:
        for run in self._runs:
            taken = self._taken.get(run)
            if not taken:
                yield run
            elif taken < len(run.jobs):
                yield Run(run.autocluster, run.hold, run.jobs[taken:])

    def by_hold(self) -> Counter[Hold | None]:
        counts: Counter[Hold | None] = Counter()
        for run in self:
            counts[run.hold] += len(run.jobs)
        return counts

    def requests(self, priorities: range | None) -> Iterator[Request]:
        """As it is now. Jobs that were rejected in one spin come again in the next."""
        return self._requests(priorities, self._taken.copy())

    def _requests(self, priorities: range | None, taken: dict[Run, int]) -> Iterator[Request]:
        growing: Request | None = None
        for run in self._runs:
            first = taken.get(run, 0)
            count = len(run.jobs) - first
            if not count or run.hold in _UNLISTED:
                continue
            job = run.jobs[first]
            if priorities is not None and int(number(job.ad, "jobprio")) not in priorities:
                continue
            if growing and not run.hold and growing.autocluster == run.autocluster:
                growing = growing.of(growing.count + count)
                continue
            if growing:
                yield growing
            growing = None
            if self._singly and not run.hold:
                yield from (Request(each, run.autocluster, 1, run) for each in run.jobs[first:])
            elif not run.hold:
                growing = Request(job, run.autocluster, count, run)
        if growing:
            yield growing

    def take(self, request: Request, fits: Callable[[Job], bool]) -> Job | None:
        """The job that a match uses up: the request's first if idle, else the first to fit."""
        if self._first_in(request.run) is request.job:
            return self._take_from(request.run)
        limits = wanted_limits(request.job.ad)
        for run in self._runs:
            job = self._first_in(run)
            if not job or run.hold not in _CAN_RUN:
                continue
            if run.autocluster == request.autocluster:
                return self._take_from(run)
            if wanted_limits(job.ad) == limits and fits(job):
                return self._take_from(run)
        return None

    def _first_in(self, run: Run) -> Job | None:
        taken = self._taken.get(run, 0)
        return run.jobs[taken] if taken < len(run.jobs) else None

    def _take_from(self, run: Run) -> Job:
        taken = self._taken.get(run, 0)
        self._taken[run] = taken + 1
        self.taken += 1
        return run.jobs[taken]
