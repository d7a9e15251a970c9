"""Runs a pool forward, cycle after cycle."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from random import Random

from msgspec import structs

from negotop import limits
from negotop.engine.accountant import decayed
from negotop.engine.cycle import Decision, negotiate
from negotop.engine.rounds import Rotation
from negotop.errors import NegotopError
from negotop.model import versions
from negotop.model.observed import Account, Cycle
from negotop.pool import caveats, knobs
from negotop.pool.slot_ads import is_draining
from negotop.pool.state import Pool
from negotop.pool.submitters import count_submitters
from negotop.sim.clock import Clock
from negotop.sim.machines import Machines
from negotop.sim.schedd import Schedds
from negotop.sim.workload import Workload
from negotop.words import span

ASSUMED_RUNTIME = 3600
_WORKLOAD = "negotop_workload"


@dataclass(frozen=True)
class Setup:
    """Everything that a run depends on."""

    pool: Pool
    workloads: tuple[Workload, ...] = ()
    seed: int = 0
    runtime: float = ASSUMED_RUNTIME  # of the jobs that are in the pool at the start
    about: str = ""


def run(setup: Setup, cycles: int | None = None) -> Iterator[tuple[Cycle, Pool]]:
    """Each cycle, with the pool as the cycle found it."""
    if cycles == 1 and not setup.workloads:  # nothing that follows matters, so nothing is assumed
        yield negotiate(setup.pool).cycle, setup.pool
        return
    world = _World(setup)
    for number in count() if cycles is None else range(cycles):
        pool = setup.pool if number == 0 and not setup.workloads else world.pool()
        decision = negotiate(pool, world.rotation)
        yield world.follow(decision), pool


class _World:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        pool, config = setup.pool, setup.pool.config
        self._interval = config.number("NEGOTIATOR_INTERVAL", least=1)
        self._soonest = max(
            1, config.number("NEGOTIATOR_CYCLE_DELAY"), config.number("NEGOTIATOR_MIN_INTERVAL")
        )
        self._delay = config.number("NEGOTIATOR_CYCLE_DELAY")
        self._half_life = config.number("PRIORITY_HALFLIFE", least=1)
        self._clock = Clock(pool.now)
        self._machines = Machines(pool.slots)
        self._schedds = Schedds(
            pool, self._machines, self._clock, setup.runtime, Random(setup.seed)
        )
        self._accounts = dict(pool.accounts)
        self._assumptions = tuple(_assumptions(setup))
        self.rotation: Rotation | None = {} if setup.workloads else None
        self._clusters = count(1)
        self._last_cycle = self._next_cycle = pool.now
        for number, workload in enumerate(setup.workloads):
            # Each has its own random numbers, so that a what-if run gets the same jobs.
            self._clock.after(
                workload.at, partial(self._submit, number, Random(f"{setup.seed}-{number}"))
            )
        self._clock.run_until(lambda: pool.now)

    def pool(self) -> Pool:
        now = self._clock.now
        slots, jobs = self._machines.ads(now), self._schedds.idle()
        ads = count_submitters(jobs, slots, self._setup.pool.submitters)
        return replace(
            self._setup.pool,
            slots=slots,
            jobs=jobs,
            submitters=ads,
            schedds=self._schedds.as_they_are(),
            accounts=dict(self._accounts),
            now=now,
        )

    def follow(self, decision: Decision) -> Cycle:
        """Act on a cycle's matches and go on to the start of the next.

        A cycle itself takes no time.
        """
        clock, cycle = self._clock, decision.cycle
        self.rotation = decision.rotation
        self._last_cycle = clock.now
        self._next_cycle = clock.now + round(max(self._interval, self._delay))
        self._schedds.starts = []
        self._schedds.accept(decision.assignments)
        clock.run_until(lambda: self._next_cycle)

        # The accountant learns of ended claims only in a cycle, so it charges what this one left in
        # use.
        idle = {
            name: structs.replace(account, usage=0.0) for name, account in self._accounts.items()
        }
        accounts = idle | {account.name: account for account in cycle.accounts}
        self._accounts = {
            name: self._aged(account, clock.now - self._last_cycle)
            for name, account in accounts.items()
        }
        remarks = (*cycle.remarks, *self._assumptions)
        return structs.replace(cycle, starts=tuple(self._schedds.starts), remarks=remarks)

    def _aged(self, account: Account, seconds: float) -> Account:
        if not account.priority or not account.factor:
            return account
        real = decayed(
            account.priority / account.factor, account.usage or 0, seconds, self._half_life
        )
        return structs.replace(account, priority=real * account.factor)

    def _submit(self, number: int, random: Random) -> None:
        workload, clock = self._setup.workloads[number], self._clock
        jobs = list(workload.jobs(next(self._clusters), clock.now, random))
        if self._schedds.idle_count() + len(jobs) > limits.SIMULATED_ADS:
            raise NegotopError(
                f"over {limits.SIMULATED_ADS:,} jobs are waiting; give the workloads a max_idle"
            )
        queue = self._schedds.queue_of(jobs[0])
        if sum(job.ad.get(_WORKLOAD) == str(number) for job in queue) < workload.max_idle:
            self._call_a_cycle(jobs[0].schedd)
            for job in jobs:
                self._schedds.submit(job._replace(ad={**job.ad, _WORKLOAD: str(number)}))
        if workload.every and clock.now + workload.every - self._setup.pool.now <= workload.until:
            clock.after(workload.every, partial(self._submit, number, random))

    def _call_a_cycle(self, schedd: str) -> None:
        """As a submission does, but not sooner after the last cycle than the least gap."""
        version = self._setup.pool.schedds[schedd].config.version
        if version >= versions.FEWER_RESCHEDULES and self._schedds.has_idle_jobs(schedd):
            return
        soonest = max(self._clock.now, self._last_cycle + round(self._soonest))
        self._next_cycle = min(self._next_cycle, soonest)


def _assumptions(setup: Setup) -> Iterator[str]:
    pool = setup.pool
    for schedd in pool.schedds.values():
        yield from caveats.unmodelled(schedd.config, knobs.UNMODELLED_OVER_TIME)
    if setup.workloads:
        return
    worklife = pool.config.number("CLAIM_WORKLIFE", least=float("-inf"))
    lasts = span(worklife) if worklife >= 0 else "any time"
    yield (
        f"each job is assumed to run for {span(setup.runtime)} (--runtime), none to arrive, and "
        f"each machine to let a claim be reused for {lasts} (CLAIM_WORKLIFE)"
    )
    if any(map(is_draining, pool.slots)):
        yield "the machines that are draining are assumed to stay out of use"
