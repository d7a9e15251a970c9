"""A pool's waiting jobs, counted by the cause that the gates give each."""

from collections.abc import Iterator
from typing import NamedTuple

from negotop.diagnose.jobs.figures import figures_of
from negotop.diagnose.jobs.gates import Gates
from negotop.match.analysis import Fit
from negotop.model.causes import Cause
from negotop.model.observed import Waiting
from negotop.pool.jobs import Job, each_job_of, offer_order


class Stopped(NamedTuple):
    """Like jobs of one submitter and schedd that wait for one cause, in their queue's order."""

    cause: Cause
    fit: Fit
    jobs: list[Job]


def stopped_jobs(gates: Gates) -> list[Stopped]:
    stopped = []
    for kind in gates.analyst.kinds:
        by_cause: dict[Cause, list[Job]] = {}
        for ad in kind.jobs:
            for job in each_job_of(ad):
                by_cause.setdefault(gates.cause_of(job, kind.fit), []).append(job)
        stopped += [Stopped(cause, kind.fit, jobs) for cause, jobs in by_cause.items()]
    return stopped


def records_of(gates: Gates, stopped: list[Stopped]) -> Iterator[tuple[Waiting, Job]]:
    """Each with its first job."""
    alike: dict[tuple[str, str, Cause], list[list[Job]]] = {}
    for cause, _, jobs in stopped:
        alike.setdefault((jobs[0].submitter, jobs[0].schedd, cause), []).append(jobs)
    for (submitter, schedd, cause), lists in alike.items():
        first = min((jobs[0] for jobs in lists), key=offer_order)
        record = Waiting(
            submitter=submitter,
            schedd=schedd,
            cause=cause,
            jobs=sum(map(len, lists)),
            job=None if "+" in first.id else first.id,
            figures=figures_of(gates, first, cause),
        )
        yield record, first
