"""A scenario's jobs, and what the simulation notes in any job's ad."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from negotop.classad import syntax
from negotop.classad.classads import Ad
from negotop.pool.jobs import Job, job_from

SCHEDD = "ap.example.org"
RUNTIME = "negotop_runtime"
LEAD = "negotop_lead"  # seconds from a claim to the start
REMOVED_AT = "negotop_removed_at"  # as it really was, before it had run


def queued_job(
    ad: Ad, schedd: str, cluster: int, proc: int, now: int, runtime: float | None = None
) -> Job:
    return job_from(queued_ad(ad, schedd, cluster, proc, now, runtime), schedd)


def queued_ad(
    ad: Ad, schedd: str, cluster: int, proc: int, now: int, runtime: float | None
) -> dict[str, str]:
    """With no `runtime`, one is drawn when it starts."""
    moment = str(now)
    own = {
        **ad,
        "clusterid": str(cluster),
        "procid": str(proc),
        "globaljobid": syntax.quote(f"{schedd}#{cluster}.{proc}#{moment}"),
        "jobstatus": "1",
        "qdate": moment,
        "enteredcurrentstatus": moment,
    }
    if runtime is not None:
        own[RUNTIME] = str(round(runtime))
    return own


@dataclass(frozen=True)
class Workload:
    ad: Ad
    count: int
    runtime: tuple[float, float]  # the shortest and the longest
    at: float = 0
    every: float | None = None
    until: float = float("inf")
    # A submission is skipped while this many of the workload's jobs wait.
    max_idle: float = float("inf")

    def jobs(self, cluster: int, now: int, random: Random) -> Iterator[Job]:
        for proc in range(self.count):
            yield queued_job(self.ad, SCHEDD, cluster, proc, now, random.uniform(*self.runtime))
