"""Pilots come and go: as a history shows them, and after it at the rate that the pool has."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import accumulate, chain
from math import ceil
from statistics import mean, median

from negotop.classad.classads import Ad
from negotop.model.runs import PastJob
from negotop.pool.slot_ads import machine_in, machine_of
from negotop.sim.clock import Clock
from negotop.sim.setup import Setup
from negotop.sim.startd.machines import Machines
from negotop.sim.startd.pilots import Pilot, pilots_among

_SHORTEST_LIFE = 600  # seconds
_FIRST_JOB = 60  # seconds from a pilot's coming to the start of its first job
_FORESEEN = 200  # pilots, at least, whose slots are made ready before they come


@dataclass(order=True, frozen=True)
class Stay:
    comes: int
    name: str
    retires: int = field(compare=False)
    like: Pilot = field(compare=False)
    life: int = field(default=0, compare=False)  # of each that follows it; 0 if none does

    @cached_property
    def slots(self) -> list[Ad]:
        return self.like.copy(self.name, self.retires)

    @cached_property
    def following(self) -> "Stay":
        name = f"{self.retires}.{self.like.name}"
        return Stay(self.retires, name, self.retires + self.life, self.like, self.life)


class Turnover:
    def __init__(self, setup: Setup, machines: Machines, clock: Clock) -> None:
        self._machines, self._clock = machines, clock
        self._coming: list[Stay] = []
        machines.coming = self._foreseen
        for stay in stays_in(setup):
            is_there = stay.name in machines.of_machine
            if is_there and stay.comes <= clock.now and stay.retires == stay.like.retires:
                self._serve(stay)
                continue
            if is_there:
                machines.dismiss(stay.name)
            if stay.comes <= clock.now:
                self._admit(stay)
            else:
                self._expect(stay)

    def _expect(self, stay: Stay) -> None:
        heapq.heappush(self._coming, stay)
        self._clock.after(stay.comes - self._clock.now, self._admit_the_next)

    def _admit_the_next(self) -> None:
        self._admit(heapq.heappop(self._coming))

    def _admit(self, stay: Stay) -> None:
        self._machines.add(stay.slots, self._clock.now)
        self._serve(stay)

    def _serve(self, stay: Stay) -> None:
        self._clock.after(
            stay.retires - self._clock.now, partial(self._machines.dismiss, stay.name)
        )
        if stay.life:
            self._expect(stay.following)

    def _foreseen(self) -> Iterator[Ad]:
        soonest = heapq.nsmallest(_FORESEEN + len(self._coming) // 10, self._coming)
        return chain.from_iterable(stay.slots for stay in soonest)


def stays_in(setup: Setup) -> list[Stay]:
    """None if its pool has no pilots."""
    found = setup.as_found or setup.pool
    arguments = (setup.pool.slots, found.slots, found.now, setup.since, setup.recent_jobs)
    return setup.groundwork.call("stays", _stays, *arguments)


def _stays(
    slots: Sequence[Ad], as_found: Sequence[Ad], now: int, since: int | None, jobs: list[PastJob]
) -> list[Stay]:
    pilots = pilots_among(slots, now)
    if not pilots:
        return []
    life_of = _lives(pilots, now)
    if since is None:
        return [Stay(now, each.name, each.retires, each, life_of(each)) for each in pilots]
    ran, found = _by_machine(jobs), set(map(machine_of, as_found))
    stays = []
    for pilot in pilots:
        life, retires = life_of(pilot), pilot.retires
        if pilot.name not in found:  # a change added it, so its like has been there all along
            retires -= life and life * (ceil((retires - since) / life) - 1)
            stays.append(Stay(since, pilot.name, retires, pilot, life))
        else:
            comes = pilot.born or _coming_of(ran.get(pilot.name, []), since)
            stays.append(Stay(comes, pilot.name, retires, pilot, life))
    gone = {name: own for name, own in ran.items() if name not in found}
    return [*stays, *_of_those_that_have_gone(gone, pilots, since)]


def _lives(pilots: list[Pilot], now: int) -> Callable[[Pilot], int]:
    """0 for one that has retired, whose follower is there already."""
    known = [each.retires - each.born for each in pilots if each.born]
    left = [each.retires - now for each in pilots if each.retires > now]
    usual = median(known) if known else 2 * mean(left or [0])

    def life_of(pilot: Pilot) -> int:
        life = pilot.retires - pilot.born if pilot.born else usual
        return max(_SHORTEST_LIFE, round(life)) if pilot.retires > now else 0

    return life_of


def _by_machine(jobs: list[PastJob]) -> dict[str, list[PastJob]]:
    ran = defaultdict(list)
    for job in jobs:
        if job.slot and job.start:
            ran[machine_in(job.slot)].append(job)
    return ran


def _coming_of(jobs: list[PastJob], otherwise: int) -> int:
    return min((job.start - _FIRST_JOB for job in jobs if job.start), default=otherwise)


def _of_those_that_have_gone(
    ran: dict[str, list[PastJob]], pilots: list[Pilot], since: int
) -> Iterator[Stay]:
    """Each retired between its last start and the end after that, which left room unused."""
    kinds = {(each.cores, _site_of(each.name)): each for each in pilots}

    @cache
    def like(cores: int, site: str) -> Pilot:
        """The smallest that is large enough, of the same site if there is one."""
        return kinds[
            min(kinds, key=lambda each: (each[0] < cores, abs(each[0] - cores), each[1] != site))
        ]

    for name, jobs in ran.items():
        if max(job.left for job in jobs) > since:
            last = max(job.start or 0 for job in jobs)
            unused = min(job.left for job in jobs if job.left >= last)
            retires = (last + unused) // 2 + 1
            yield Stay(
                _coming_of(jobs, since), name, retires, like(_most_cores(jobs), _site_of(name))
            )


def _site_of(machine: str) -> str:
    return machine.partition(".")[2]


def _most_cores(jobs: list[PastJob]) -> int:
    """At once."""
    steps = [(job.start or 0, job.kind.cores) for job in jobs]
    steps += [(job.left, -job.kind.cores) for job in jobs]
    return max(accumulate(cores for _, cores in sorted(steps)))
