"""Requests: how a schedd offers one submitter's idle jobs to the negotiator."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter

from msgspec import Struct

from negotop.classad.classads import number
from negotop.engine.concurrency import wanted_limits
from negotop.model.codes import Hold
from negotop.pool.jobs import Job
from negotop.pool.submitters import SubmitterAd

# Such jobs are left out before the requests are formed, so those on either side can be one request.
_UNLISTED = (Hold.COOL_DOWN, Hold.JOB_CONSTRAINT)
# The schedd knows nothing of the negotiator's constraint when it chooses a job for a slot.
_CAN_RUN = (None, Hold.JOB_CONSTRAINT)


class Request(Struct, frozen=True, gc=False):
    """A run of consecutive jobs of one autocluster, all logged under the first."""

    job: Job
    autocluster: int
    count: int


class Run(Struct, frozen=True, gc=False):
    """Neighbours in a queue that agree on their autocluster, their hold and their priority."""

    autocluster: int
    hold: Hold | None
    jobs: list[Job]  # never changed, since cycles share it
    taken: int = 0  # so many of the first have their match

    @property
    def first(self) -> Job:
        return self.jobs[self.taken]

    @property
    def count(self) -> int:
        return len(self.jobs) - self.taken


def runs_of(
    batches: Sequence[list[Job]], autoclusters: Sequence[int], holds: Sequence[Hold | None]
) -> list[Run]:
    """Of one queue's batches, each with its autocluster and its hold."""
    runs: list[Run] = []
    last = None
    is_parallel = batches[0][0].parallel
    for alike, autocluster, hold in zip(batches, autoclusters, holds, strict=True):
        kind = (autocluster, hold, alike[0].ad.get("jobprio"))
        # A parallel job is in no batch, and asks for a slot for each of its nodes.
        jobs = alike * alike[0].nodes if is_parallel else alike
        if kind == last:
            runs[-1].jobs.extend(jobs)
        else:
            runs.append(Run(autocluster, hold, jobs.copy()))
            last = kind
    return runs


class Queue:
    """One submitter's unmatched jobs on one schedd, in the order that they are offered."""

    def __init__(self, runs: list[Run], singly: bool) -> None:
        """`singly`: each job is a request of its own."""
        self._runs = runs.copy()
        self._singly = singly or runs[0].first.parallel
        self._requests: dict[range | None, list[Request]] = {}  # until a job is taken

    def __len__(self) -> int:
        return sum([len(run.jobs) - run.taken for run in self._runs])

    def __iter__(self) -> Iterator[Run]:
        return iter(self._runs)

    def by_hold(self) -> Counter[Hold | None]:
        counts: Counter[Hold | None] = Counter()
        for run in filter(attrgetter("hold"), self._runs):
            counts[run.hold] += run.count
        counts[None] = len(self) - counts.total()
        return +counts

    def requests(self, ad: SubmitterAd) -> list[Request]:
        """Jobs that were rejected in one spin come again in the next."""
        if ad.job_priorities not in self._requests:
            self._requests[ad.job_priorities] = self._requests_within(ad.job_priorities)
        return self._requests[ad.job_priorities]

    def _requests_within(self, priorities: range | None) -> list[Request]:
        runs = self._runs
        if priorities is not None:
            runs = [run for run in runs if int(number(run.first.ad, "jobprio")) in priorities]
        requests: list[Request] = []
        last = None  # the autocluster of a request that may yet grow
        for run in runs:
            if run.hold:
                last = last if run.hold in _UNLISTED else None
            elif self._singly:
                requests += [Request(job, run.autocluster, 1) for job in run.jobs[run.taken :]]
            elif last == run.autocluster:
                requests[-1] = Request(requests[-1].job, last, requests[-1].count + run.count)
            else:
                last = run.autocluster
                requests.append(Request(run.jobs[run.taken], last, len(run.jobs) - run.taken))
        return requests

    def take(self, request: Request, fits: Callable[[Job], bool]) -> Job | None:
        """The job that a match uses up: the request's first if idle, else the first to fit."""
        for place, run in enumerate(self._runs):
            if run.jobs[run.taken] is request.job:
                return self._take_from(place)
        limits = wanted_limits(request.job.ad)
        for place, run in enumerate(self._runs):
            if run.hold not in _CAN_RUN:
                continue
            if run.autocluster == request.autocluster:
                return self._take_from(place)
            if wanted_limits(run.first.ad) == limits and fits(run.first):
                return self._take_from(place)
        return None

    def _take_from(self, place: int) -> Job:
        run = self._runs[place]
        if run.count == 1:
            del self._runs[place]
        else:
            self._runs[place] = Run(run.autocluster, run.hold, run.jobs, run.taken + 1)
        self._requests.clear()
        return run.first
