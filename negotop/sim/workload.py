"""Jobs that arrive as time goes on."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from negotop.pool.classads import Ad
from negotop.pool.jobs import Job, job_from
from negotop.sim.schedd import RUNTIME

SCHEDD = "ap.example.org"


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
            own = {
                "clusterid": str(cluster),
                "procid": str(proc),
                "globaljobid": f'"{SCHEDD}#{cluster}.{proc}#{now}"',
                "qdate": str(now),
                RUNTIME: str(round(random.uniform(*self.runtime))),
            }
            yield job_from({**self.ad, **own}, SCHEDD)
