"""A pool that changes in place from cycle to cycle."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from random import Random
from typing import NamedTuple

from msgspec import structs

from negotop.classad.classads import number
from negotop.engine.cycle import Decision, Outcome, negotiate
from negotop.engine.negotiation import Assignment
from negotop.engine.rounds import Rotation
from negotop.model import versions
from negotop.model.codes import Reality
from negotop.model.observed import Start
from negotop.model.runs import NewRuns
from negotop.model.usage import Stint
from negotop.pool.jobs import Job
from negotop.pool.state import Pool
from negotop.sim.accounts import Accounts
from negotop.sim.assumptions import assumptions
from negotop.sim.beginnings import Beginning, empty_pool, slots_at_first, with_every_schedd
from negotop.sim.breakdowns import Breakdowns
from negotop.sim.clock import Clock
from negotop.sim.negotiator import Negotiator
from negotop.sim.schedd.adverts import Adverts
from negotop.sim.schedd.claims import Claims
from negotop.sim.schedd.queues import Queues, queue_of
from negotop.sim.schedd.submissions import Submissions
from negotop.sim.setup import Setup
from negotop.sim.startd.defrag import Defrag, Drains, runs_defrag
from negotop.sim.startd.machines import Machines
from negotop.sim.startd.turnover import Turnover
from negotop.sim.watchlist import Watchlist
from negotop.sim.workload import REMOVED_AT

_LONGEST_LULL = 0.05  # of the time that has passed
_LEAST_GAPS = ("NEGOTIATOR_CYCLE_DELAY", "NEGOTIATOR_MIN_INTERVAL")


class Brief(NamedTuple):
    """What came of a cycle."""

    assignments: list[Assignment]
    starts: Sequence[Start]  # until the next


class World:
    def __init__(self, setup: Setup, watchlist: Watchlist | None = None) -> None:
        self._setup = setup
        pool = self._first = _first_pool(setup)
        config = pool.config
        self._interval = setup.usual_interval
        self._soonest = max(1, *map(config.number, _LEAST_GAPS))
        self._accounts = Accounts(pool)
        self._rotation: Rotation | None = None if setup.is_snapshot else {}
        self._last_cycle = self._next_cycle = pool.now
        self._announced = 0
        self.cycles = 0

        clock = self._clock = Clock(pool.now)
        self._random = Random(f"{setup.seed}-timing")
        self._machines = Machines(slots_at_first(setup, pool), config, pool.now)
        self._queues = Queues()
        self._submissions = Submissions(setup, self._queues, clock, self._announce)
        self._claims = Claims(pool, self._machines, self._queues, clock, self._random)
        self._claims.watchlist = watchlist or Watchlist()
        self._claims.breakdowns = Breakdowns(setup.broken_from) if setup.broken_from else None
        self.timed = self._claims.timed = self._submissions.timed
        self._adverts = Adverts(pool.submitters, self._claims.points, self._queues, clock)
        self._negotiator = Negotiator(pool, self._machines, self._queues, self._claims)
        self._beginning = self._begin()

    @property
    def now(self) -> int:
        return self._clock.now

    @property
    def size(self) -> int:
        """How many ads it has."""
        return len(self._machines.slots) + self._queues.count

    @property
    def cores(self) -> float:
        return self._machines.cores

    @property
    def has_ended(self) -> bool:
        return self._setup.until is not None and self.now > self._setup.until

    @property
    def is_at_its_end(self) -> bool:
        """Whether the coming cycle may be the last."""
        until = self._setup.until
        return until is not None and self.now + self._interval > until

    @property
    def remarks(self) -> tuple[str, ...]:
        """On cycles in brief, and on what had to be assumed."""
        return (*self._negotiator.remarks(), *self._assumptions)

    @cached_property
    def _assumptions(self) -> tuple[str, ...]:
        return tuple(assumptions(self._setup, self._beginning.moved, self._beginning.requeued))

    def cycle(self) -> tuple[Decision, Pool]:
        """Runs a cycle and goes on to the start of the next. A cycle itself takes no time.

        Returns the pool as the cycle found it.
        """
        pool = self._setup.pool if self._is_at_the_snapshot else self._pool()
        decision = negotiate(pool, self._rotation)
        usage = {each.name: each.usage or 0 for each in decision.cycle.accounts}
        starts = self._go_on(Outcome(decision.assignments, decision.rotation, usage))
        remarks = (*decision.cycle.remarks, *self._assumptions)
        cycle = structs.replace(decision.cycle, starts=tuple(starts), remarks=remarks)
        return decision._replace(cycle=cycle), pool

    def cycle_in_brief(self) -> Brief:
        """The same, much more quickly."""
        if self._is_at_the_snapshot:
            decision, _ = self.cycle()
            return Brief(decision.assignments, self._claims.starts)
        ads, rotation = self._adverts.ads(), self._rotation or {}
        outcome = self._negotiator.cycle(self.now, ads, self._accounts, rotation)
        return Brief(outcome.assignments, self._go_on(outcome))

    @property
    def _is_at_the_snapshot(self) -> bool:
        """Then the cycle is the pool's own next one, exactly."""
        return not self.cycles and self._setup.is_snapshot and not self._setup.is_forecast

    def _go_on(self, outcome: Outcome) -> list[Start]:
        """Until the next cycle."""
        self._rotation = outcome.rotation
        self._accounts.charge(outcome.usage)
        self._last_cycle = self.now
        self._next_cycle = self.now + round(self._gap())
        self.cycles += 1
        self._claims.starts = []
        self._claims.accept(outcome.assignments)
        changes = self._changes
        self._run_until_the_next_cycle()
        if self._setup.is_forecast and not outcome.assignments:
            self._wait_for_a_change(changes)
        return self._claims.starts

    def _run_until_the_next_cycle(self) -> None:
        self._clock.run_until(lambda: self._next_cycle)
        self._accounts.now = self._clock.now

    def ended_stints(self) -> list[Stint]:
        """Since this was last asked."""
        stints, self._claims.stints = self._claims.stints, []
        return stints

    def new_runs(self) -> NewRuns | None:
        """Since this was last asked. They are kept only where some machine breaks."""
        breakdowns = self._claims.breakdowns
        return breakdowns.take_news(self.now) if breakdowns else None

    def open_stints(self) -> Iterator[Stint]:
        return self._claims.unfinished()

    def waiting(self) -> Iterator[list[Job]]:
        """Each queue in its order, with what its job factories have yet to make."""
        queues = {name: list(line.jobs) for name, line in self._queues.idle.items()}
        for job in self._queues.unmade():
            queues.setdefault(queue_of(job), []).append(job)
        yield from queues.values()

    def under_way(self) -> Iterator[tuple[Job, int]]:
        return self._claims.under_way()

    @property
    def _changes(self) -> int:
        """Grows with whatever may let a cycle match what the last one could not."""
        return self._machines.openings + self._announced

    def _wait_for_a_change(self, changes: int) -> None:
        """Leaves out cycles that would match nothing, though not many: time alone may tell."""
        latest = self._last_cycle + (self.now - self._first.now) * _LONGEST_LULL
        while self._changes == changes and self.now + self._interval <= latest:
            self._next_cycle = self.now + self._interval
            self._run_until_the_next_cycle()

    def _begin(self) -> Beginning:
        setup, pool, clock = self._setup, self._first, self._clock
        beginning = Beginning(
            self._machines, self._queues, self._claims, self._submissions, self.now
        )
        if setup.since is None:
            beginning.from_snapshot(setup, Random(setup.seed))
        Turnover(setup, self._machines, clock)
        if setup.since is not None:
            beginning.from_history(setup.recent_jobs, setup.until or setup.pool.now)
        self._submissions.schedule_draws()
        self._submissions.schedule_workloads()
        for seconds, knobs in setup.later_knobs:
            clock.after(seconds, partial(self._reconfigure, knobs))
        drains = Drains(self._machines, self._claims, clock)
        drains.adopt()
        for machine in setup.drains:
            drains.begin(machine, patient=True)
        if runs_defrag(pool.config):
            random = Random(f"{setup.seed}-defrag")
            Defrag(pool.config, self._machines, drains, clock, random).start()
        clock.run_until(lambda: pool.now)
        self._adverts.start(self._random, afresh=not setup.is_snapshot)
        if setup.is_forecast:
            beginning.keep_promises(pool)
            self._next_cycle = self._first_cycle()
            self._run_until_the_next_cycle()
        return beginning

    def _reconfigure(self, knobs: Mapping[str, str]) -> None:
        config = self._first.config.changed(knobs, "the scenario's changes")
        pool = self._first = replace(self._first, config=config)
        self._negotiator = Negotiator(pool, self._machines, self._queues, self._claims)
        self._announced += 1

    def _first_cycle(self) -> int:
        """Of a forecast: an interval after the last, or sooner if a job has come since."""
        pool = self._setup.pool
        last = pool.last_cycle
        if not last or not 0 <= pool.now - last <= self._interval:
            return pool.now + self._random.randrange(self._interval)
        newest = (number(jobs[-1].ad, "qdate") for jobs in pool.idle.values())
        is_called = any(moment > last for moment in newest)
        return max(pool.now, last + round(self._soonest if is_called else self._interval))

    def _gap(self) -> float:
        """In a replay it is not known just when the real cycles fell."""
        if self._setup.since is not None and not self.cycles:
            return self._random.uniform(min(self._interval, self._soonest), self._interval)
        return self._interval

    def _pool(self) -> Pool:
        idle = {queue: line.jobs for queue, line in self._negotiator.lines()}
        pool = replace(
            self._first,
            slots=self._machines.ads(self.now),
            jobs=tuple(chain.from_iterable(idle.values())),
            submitters=self._adverts.ads(),
            schedds={name: point.as_it_is() for name, point in self._claims.points.items()},
            accounts=dict(self._accounts),
            now=self.now,
            reality=Reality.SIMULATED,
        )
        pool.know_idle(idle)
        return pool

    def _announce(self, jobs: list[Job]) -> None:
        """A submission sends the schedd's ads and calls a cycle, though no sooner than allowed."""
        schedd = jobs[0].schedd
        version = self._first.schedds[schedd].config.version
        had_idle = any(each.jobs for (_, name), each in self._queues.idle.items() if name == schedd)
        self._queues.submit(jobs)
        self._announced += 1
        for job in jobs:
            if REMOVED_AT in job.ad:
                stay = number(job.ad, REMOVED_AT) - self.now
                self._clock.after(stay, partial(self._claims.remove, job))
        if self.cycles and not (had_idle and version >= versions.FEWER_RESCHEDULES):
            self._adverts.send(schedd)
            soonest = max(self.now, self._last_cycle + round(self._soonest))
            self._next_cycle = min(self._next_cycle, soonest)


def _first_pool(setup: Setup) -> Pool:
    if setup.since is not None:
        return empty_pool(setup)
    if setup.history:
        return replace(setup.pool, schedds=with_every_schedd(setup.pool, setup.history))
    return setup.pool
