"""Requests: how a schedd offers one submitter's idle jobs to the negotiator."""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from negotop.classad.classads import number
from negotop.engine.concurrency import wanted_limits
from negotop.model.codes import Hold
from negotop.pool.jobs import Job
from negotop.pool.submitters import SubmitterAd

# Such jobs are left out before the requests are formed, so those on either side can be one request.
_UNLISTED = (Hold.COOL_DOWN, Hold.JOB_CONSTRAINT)
# The schedd knows nothing of the negotiator's constraint when it chooses a job for a slot.
_CAN_RUN = (None, Hold.JOB_CONSTRAINT)


@dataclass(slots=True)
class Request:
    """A run of consecutive jobs of one autocluster, all logged under the first."""

    job: Job
    autocluster: int
    count: int


class _Kind(NamedTuple):
    autocluster: int
    hold: Hold | None
    priority: str | None


class Queue:
    """One submitter's unmatched jobs on one schedd, in the order that they are offered."""

    def __init__(self) -> None:
        self._runs: list[tuple[_Kind, deque[Job]]] = []

    def add(self, alike: list[Job], autocluster: int, hold: Hold | None) -> None:
        job = alike[0]
        kind = (autocluster, hold, job.ad.get("jobprio"))
        if not self._runs or self._runs[-1][0] != kind:
            self._runs.append((_Kind(*kind), deque()))
        self._runs[-1][1].extend(alike * job.nodes)  # a parallel job is in no batch

    def __len__(self) -> int:
        return sum(len(jobs) for _, jobs in self._runs)

    def __iter__(self) -> Iterator[tuple[Job, int, Hold | None]]:
        """Each job with its autocluster and its hold."""
        for kind, jobs in self._runs:
            for job in jobs:
                yield job, kind.autocluster, kind.hold

    def by_hold(self) -> Counter[Hold | None]:
        counts: Counter[Hold | None] = Counter()
        for kind, jobs in self._runs:
            counts[kind.hold] += len(jobs)
        return +counts

    def requests(self, ad: SubmitterAd, singly: bool) -> list[Request]:
        """Built afresh for each turn, so jobs rejected in one spin come again in the next."""
        requests: list[Request] = []
        last: Request | None = None
        for kind, jobs in self._listed(ad):
            if kind.hold:
                last = None
            elif singly or jobs[0].parallel:
                requests += [Request(job, kind.autocluster, 1) for job in jobs]
            elif last and last.autocluster == kind.autocluster:
                last.count += len(jobs)
            else:
                last = Request(jobs[0], kind.autocluster, len(jobs))
                requests.append(last)
        return requests

    def _listed(self, ad: SubmitterAd) -> Iterator[tuple[_Kind, deque[Job]]]:
        span = ad.job_priorities
        for kind, jobs in self._runs:
            if not jobs or kind.hold in _UNLISTED:
                continue
            if span is None or int(number(jobs[0].ad, "jobprio")) in span:
                yield kind, jobs

    def take(self, request: Request, fits: Callable[[Job], bool]) -> Job | None:
        """The job that a match uses up: the request's first if idle, else the first to fit."""
        for _, jobs in self._runs:
            if jobs and jobs[0] is request.job:
                return jobs.popleft()
        limits = wanted_limits(request.job.ad)
        for kind, jobs in self._runs:
            if not jobs or kind.hold not in _CAN_RUN:
                continue
            if kind.autocluster == request.autocluster:
                return jobs.popleft()
            if wanted_limits(jobs[0].ad) == limits and fits(jobs[0]):
                return jobs.popleft()
        return None
