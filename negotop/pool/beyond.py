"""What may take a job besides this negotiator: another pool, a job router, another negotiator."""

from enum import Enum, auto
from typing import NamedTuple

from negotop.classad import classads
from negotop.classad.classads import string
from negotop.pool.config.local_names import other_negotiators
from negotop.pool.jobs import Job
from negotop.pool.state import Pool


class Taker(Enum):
    JOB_ROUTER = auto()
    NEGOTIATOR = auto()
    FLOCKING = auto()


class Elsewhere(NamedTuple):
    taker: Taker
    names: tuple[str, ...]  # of the routes, negotiators or pools, where they are known


class Beyond:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    def may_take(self, job: Job, is_left_out: bool) -> list[Elsewhere]:
        """`is_left_out`: this negotiator is set to ignore the job, or machines that suit it."""
        names = {
            Taker.JOB_ROUTER: self._routes(job),
            Taker.NEGOTIATOR: other_negotiators(self._pool.config) if is_left_out else [],
            Taker.FLOCKING: self._pools(job),
        }
        return [Elsewhere(taker, tuple(each)) for taker, each in names.items() if each]

    def _routes(self, job: Job) -> list[str]:
        config = self._pool.schedds[job.schedd].config
        wanted = config.text("JOB_ROUTER_SOURCE_JOB_CONSTRAINT") or "true"
        is_wanted = classads.holds(classads.evaluate(wanted, job.ad, job.ad, self._pool.now))
        return list(config.names("JOB_ROUTER_ROUTE_NAMES")) if is_wanted else []

    def _pools(self, job: Job) -> list[str]:
        if job.parallel:
            return []
        config = self._pool.schedds[job.schedd].config
        own = (string(job.ad, "flockto") or "").replace(",", " ").split()
        return [*config.names("FLOCK_TO"), *own]
