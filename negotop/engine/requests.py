"""Requests: how a schedd offers one submitter's idle jobs to the negotiator."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from negotop.engine.autoclusters import Autoclusters
from negotop.engine.concurrency import wanted_limits
from negotop.pool import syntax
from negotop.pool.classads import Ad
from negotop.pool.state import Job


@dataclass(slots=True)
class Request:
    """A run of consecutive jobs of one autocluster.

    Whatever happens to it is logged under its first job.
    """

    job: Job
    autocluster: int
    count: int


class Queue:
    """One submitter's unmatched jobs on one schedd, in the order that they are offered."""

    def __init__(self, jobs: Iterable[Job], autoclusters: Autoclusters) -> None:
        self._runs: list[tuple[int, deque[Job]]] = []
        for job in jobs:
            if job.parallel:
                job = job._replace(ad=node_ad(job))
            autocluster = autoclusters.of(job.ad)
            if not self._runs or self._runs[-1][0] != autocluster:
                self._runs.append((autocluster, deque()))
            self._runs[-1][1].extend([job] * job.nodes)

    def __len__(self) -> int:
        return sum(len(jobs) for _, jobs in self._runs)

    def requests(self, most: float) -> list[Request]:
        """Built afresh for each turn, so jobs rejected in one spin come again in the next."""
        requests: list[Request] = []
        for autocluster, jobs in self._runs:
            count = int(min(len(jobs), most))
            if count <= 0:
                continue
            most -= count
            if jobs[0].parallel:  # the dedicated scheduler asks for each node by itself
                requests += [Request(job, autocluster, 1) for job in list(jobs)[:count]]
            elif requests and requests[-1].autocluster == autocluster:
                requests[-1].count += count
            else:
                requests.append(Request(jobs[0], autocluster, count))
        return requests

    def take(self, request: Request, fits: Callable[[Ad], bool]) -> Job | None:
        """The job that a match uses up: the request's first if it is still idle, else the first
        that fits.
        """
        for _, jobs in self._runs:
            if jobs and jobs[0] is request.job:
                return jobs.popleft()
        limits = wanted_limits(request.job.ad)
        for autocluster, jobs in self._runs:
            if jobs and (
                autocluster == request.autocluster
                or (wanted_limits(jobs[0].ad) == limits and fits(jobs[0].ad))
            ):
                return jobs.popleft()
        return None


def node_ad(job: Job) -> Ad:
    """A parallel job runs only on slots set aside for its scheduler."""
    dedicated = f"TARGET.DedicatedScheduler =?= {syntax.quote(job.submitter)}"
    return {**job.ad, "requirements": f"({dedicated}) && ({job.ad.get('requirements', 'false')})"}
