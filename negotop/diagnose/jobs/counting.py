"""A pool's waiting jobs, counted by the cause that the gates give each."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from negotop.diagnose.jobs.figures import figures_of
from negotop.diagnose.jobs.gates import Gates
from negotop.match.analysis import Fit
from negotop.model.causes import Cause
from negotop.model.observed import Waiting
from negotop.pool.jobs import Job, offer_order, single_jobs


class Stopped(NamedTuple):
    """Like jobs of one submitter and schedd that wait for one cause, in their queue's order."""

    cause: Cause
    fit: Fit | None  # None for those that the next cycle starts, which need not be alike
    jobs: list[Job]


def stopped_jobs(gates: Gates) -> list[Stopped]:
    stopped = []
    for queue in gates.analyst.pool.idle.values():
        alike: defaultdict[tuple[Cause, Fit | None], list[Job]] = defaultdict(list)
        for job in single_jobs(queue):
            alike[gates.cause_and_fit(job)].append(job)
        stopped += [Stopped(*key, jobs) for key, jobs in alike.items()]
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
