"""What a job's own ad leaves open about its wait, and the other jobs of its cluster show."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import inf

from msgspec.structs import replace

from negotop.classad.classads import number
from negotop.model.hold_codes import SUBMITTED_ON_HOLD
from negotop.model.runs import PastJob
from negotop.pool.jobs import FACTORY_LIMITS


def by_cluster(jobs: Iterable[PastJob]) -> Iterable[list[PastJob]]:
    clusters: defaultdict[tuple[str, int, int], list[PastJob]] = defaultdict(list)
    for job in jobs:
        clusters[job.schedd, job.cluster, job.submitted].append(job)
    return clusters.values()


def date_the_making(cluster: Sequence[PastJob]) -> None:
    """Before 24.1 a factory's jobs all have the cluster's QDate, and no date of their own.

    A factory makes a job as soon as it is within both its limits. Jobs of the cluster that are not
    at hand are taken to be those that ran first.
    """
    if any(job.queued != job.submitted for job in cluster):
        return
    most_idle, most = (number(cluster[0].kind.ad, name, inf) for name in FACTORY_LIMITS)
    starts = sorted(job.first_start for job in cluster)
    ends = sorted(job.left for job in cluster)
    unseen = max(job.proc for job in cluster) + 1 - len(cluster)
    for job in cluster:
        made = job.submitted
        for limit, times in ((most_idle, starts), (most, ends)):
            if job.proc >= limit:  # it took the place of the job that was that far ahead
                made = max(made, times[max(0, job.proc - unseen - int(max(1, limit)))])
        job.queued = min(made, job.first_start)


def was_submitted_on_hold(job: PastJob) -> bool:
    """And released at a time that is not known."""
    setbacks = job.setbacks
    return bool(
        setbacks and setbacks.hold_code == SUBMITTED_ON_HOLD and setbacks.has_an_undated_hold
    )


def date_the_release(cluster: Sequence[PastJob]) -> None:
    """Jobs that were submitted on hold are taken to be released together, as the first starts."""
    released = min(job.first_start for job in cluster)
    for job in cluster:
        assert job.setbacks
        times = tuple(sorted({released, *job.setbacks.released_at}))
        job.setbacks = replace(job.setbacks, released_at=times)
