"""What may take a job besides this negotiator: another pool, a job router, another negotiator."""

from collections.abc import Iterable
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from negotop.classad import classads, syntax
from negotop.classad.classads import evaluated_string, number, string
from negotop.pool.jobs import UNMATCHED_UNIVERSES, Job
from negotop.pool.routes import KIND, ROUTER_NAME, UNNAMED, routes_in
from negotop.pool.schedds import Schedd
from negotop.pool.state import Pool

FLOCK_HOSTS = "FLOCK_COLLECTOR_HOSTS"
FLOCK_BY_DEFAULT = "FLOCK_BY_DEFAULT"
USUAL_POOLS = "default"  # in a job's FlockTo: those of its schedd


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
        takers = {
            Taker.JOB_ROUTER: self._routes(job),
            Taker.NEGOTIATOR: self._pool.other_negotiators if is_left_out else (),
            Taker.FLOCKING: self._pools(job),
        }
        return [Elsewhere(taker, _known(names)) for taker, names in takers.items() if names]

    def read_of(self, job: Job) -> tuple[str | None, ...]:
        """What `may_take` reads of it, besides its submitter and its schedd."""
        return tuple(map(job.ad.get, self._names))

    @cached_property
    def _names(self) -> list[str]:
        routes = (route for each in self._pool.schedds.values() for route in routes_in(each.config))
        conditions = (condition for route in routes for condition in route.conditions)
        return ["flockto", "routedby", *{name for _, name in syntax.references_in(conditions)}]

    def _routes(self, job: Job) -> list[str]:
        schedd = self._pool.schedds[job.schedd]
        routes = routes_in(schedd.config)
        if not routes:
            is_a_ce = "htcondorceversion" in schedd.ad
            is_likely = is_a_ce or (job.schedd, job.submitter) in self._with_routed_jobs
            return [UNNAMED] if is_likely and "routedby" not in job.ad else []
        router = schedd.config.seen_by(KIND).text(ROUTER_NAME) or "jobrouter"
        if string(job.ad, "routedby") == router:  # it is the copy that the router made
            return []

        def holds(condition: str) -> bool:
            return classads.holds(classads.evaluate(condition, job.ad, job.ad, self._pool.now))

        return [route.name for route in routes if all(map(holds, route.conditions))]

    @cached_property
    def _with_routed_jobs(self) -> set[tuple[str, str]]:
        """By schedd and submitter. The gridmanager marks its own jobs in the same way."""
        return {
            (job.schedd, job.submitter)
            for job in self._pool.jobs
            if job.ad.get("managed") == '"External"'
            and job.ad.get("jobuniverse") not in UNMATCHED_UNIVERSES
        }

    def _pools(self, job: Job) -> list[str]:
        if job.parallel:
            return []
        schedd = self._pool.schedds[job.schedd]
        listed = (evaluated_string(job.ad, "flockto") or "").replace(",", " ").split()
        pools = [name for name in listed if name.lower() != USUAL_POOLS]
        if pools != listed or schedd.config.flag(FLOCK_BY_DEFAULT, default=True):
            pools += self._usual_pools(schedd)
        here = self._pool.config.text("FULL_HOSTNAME").lower()  # sites share one list among pools
        return [name for name in pools if name.lower() != here]

    def _usual_pools(self, schedd: Schedd) -> list[str]:
        """Without its config, its ad and its running jobs may show that it flocks."""
        config = schedd.config
        knob = next((each for each in (FLOCK_HOSTS, "FLOCK_TO") if each in config.knobs), None)
        if knob and config.names(knob):
            return config.names(knob)
        flocked = self._flocked.get(schedd.name, [])
        unasked = (job for job in flocked if "flockto" not in job.ad)
        shown = sorted({string(job.ad, "remotepool") or UNNAMED for job in unasked})
        if shown:
            return shown
        counts_some = not knob and not flocked and number(schedd.ad, "totalflockedjobs")
        return [UNNAMED] if counts_some or string(schedd.ad, "effectiveflocklist") else []

    @cached_property
    def _flocked(self) -> dict[str, list[Job]]:
        """The jobs that run in other pools, by schedd."""
        flocked: dict[str, list[Job]] = {}
        for job in self._pool.jobs:
            if "remotepool" in job.ad:
                flocked.setdefault(job.schedd, []).append(job)
        return flocked


def _known(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(name for name in dict.fromkeys(names) if name != UNNAMED)
