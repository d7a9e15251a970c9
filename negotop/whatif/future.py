"""One possible future of a pool: when some of its jobs would start and end."""

from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import replace
from itertools import chain
from math import inf
from typing import NamedTuple

from negotop.engine.stop_reasons import JobKey, key_of
from negotop.pool.jobs import Job, cores_of
from negotop.sim.setup import Setup
from negotop.sim.watchlist import Watchlist
from negotop.sim.world import World


class Question(NamedTuple):
    to_start: Set[JobKey]
    to_end: Set[JobKey]
    horizon: float  # seconds
    most_cycles: float = inf  # after these, each queue is taken to keep its pace


class Future(NamedTuple):
    """Times are seconds from the pool's. Infinity is not in sight."""

    starts: dict[JobKey, float]  # of those that have one
    ends: dict[JobKey, float]  # likewise
    reach: float  # how far it was simulated; infinity if nothing was left open
    cycles: int
    evictions: int  # of running jobs, as far as it was simulated
    remarks: tuple[str, ...]

    def first_start(self, jobs: Iterable[JobKey]) -> float:
        return min(self.starts.get(key, inf) for key in jobs)

    def last_end(self, jobs: Iterable[JobKey]) -> float:
        return max(self.ends.get(key, inf) for key in jobs)


def future_of(setup: Setup, watch: Callable[[float], object], question: Question) -> Future:
    """`watch` is told the part that is done."""
    watchlist = Watchlist(question.to_start, question.to_end)
    world, now = World(replace(setup, is_forecast=True), watchlist), setup.pool.now
    first = _Places(world, watchlist)
    while True:
        world.cycle_in_brief()
        done = max((world.now - now) / question.horizon, world.cycles / question.most_cycles)
        watch(min(1, done))
        if done >= 1 or watchlist.is_settled:
            break
    reach = inf if watchlist.is_settled else world.now - now
    # A queue may have moved only until a job that cannot start came to its head.
    paced = _Places(world, watchlist).starts_at_the_pace_since(first)
    to_come = [
        (world.timed(job), start) for job, start in paced if watchlist.saw_the_like_start(job)
    ]
    for job, start in chain(world.under_way(), to_come):
        if job in watchlist:
            watchlist.expect(job, start)
    return Future(
        starts={key: start - now for key, start in watchlist.starts.items()},
        ends={key: end - now for key, end in watchlist.ends.items()},
        reach=reach,
        cycles=world.cycles,
        evictions=sum(stint.evicted for stint in world.ended_stints()),
        remarks=world.remarks,
    )


class _Places:
    """How many cores are wanted in each watched job's queue, up to and with its own."""

    def __init__(self, world: World, watchlist: Watchlist) -> None:
        self._now = world.now
        self._of: dict[JobKey, tuple[Job, float]] = {}
        for queue in filter(watchlist.may_have_any, world.waiting()):
            cores = 0.0
            for job in queue:
                cores += cores_of(job)
                if job in watchlist:
                    self._of[key_of(job)] = (job, cores)

    def starts_at_the_pace_since(self, earlier: "_Places") -> Iterator[tuple[Job, float]]:
        for key, (job, cores) in self._of.items():
            gained = earlier._of[key][1] - cores if key in earlier._of else 0
            if gained > 0:
                yield job, self._now + cores * (self._now - earlier._now) / gained
