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
from negotop.errors import NegotopError
from negotop.model.observed import Account, Cycle
from negotop.pool.state import Pool, count_submitters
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
    if (
        cycles == 1 and not setup.workloads
    ):  # nothing that follows the cycle matters, so nothing is assumed
        yield negotiate(setup.pool).cycle, setup.pool
        return
    world = _World(setup)
    for number in count() if cycles is None else range(cycles):
        pool = setup.pool if number == 0 and not setup.workloads else world.pool()
        decision = negotiate(pool)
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
        ads = count_submitters(jobs, slots)
        return replace(
            self._setup.pool,
            slots=slots,
            jobs=jobs,
            submitters=ads,
            accounts=dict(self._accounts),
            now=now,
        )

    def follow(self, decision: Decision) -> Cycle:
        """Act on a cycle's matches and go on to the start of the next.

        A cycle itself takes no time.
        """
        clock, cycle = self._clock, decision.cycle
        self._last_cycle, self._next_cycle = (
            clock.now,
            clock.now + round(max(self._interval, self._delay)),
        )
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
        remarks = cycle.remarks
        if not self._setup.workloads:
            remarks += (
                f"each job is assumed to run for {span(self._setup.runtime)} (--runtime), and none "
                "to arrive",
            )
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
            for job in jobs:
                self._schedds.submit(job._replace(ad={**job.ad, _WORKLOAD: str(number)}))
            # A submission calls a cycle, but not sooner after the last than the minimum gap.
            self._next_cycle = min(
                self._next_cycle, max(clock.now, self._last_cycle + round(self._soonest))
            )
        if workload.every and clock.now + workload.every - self._setup.pool.now <= workload.until:
            clock.after(workload.every, partial(self._submit, number, random))
