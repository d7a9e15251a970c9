"""Lays the waiting jobs into the free room by their sizes, to see how much of it they could use."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from operator import sub
from typing import NamedTuple

from negotop.classad.classads import Ad, number
from negotop.match.analysis import Fit
from negotop.match.inventory import Inventory
from negotop.match.masks import mask_of, members, without
from negotop.model.causes import (
    Cause,
    Gate,
)
from negotop.model.codes import Idle
from negotop.pool.jobs import Job
from negotop.readable import short


class Size(NamedTuple):
    cpus: float
    memory: float
    disk: float
    gpus: float

    @classmethod
    def of_slot(cls, slot: Ad) -> "Size":
        return cls(
            number(slot, "cpus", 1),
            number(slot, "memory"),
            number(slot, "disk"),
            number(slot, "gpus"),
        )

    @classmethod
    def of_job(cls, job: Ad) -> "Size":
        return cls(
            max(1, number(job, "requestcpus")),
            max(0, number(job, "requestmemory")),
            max(0, number(job, "requestdisk")),
            max(0, number(job, "requestgpus")),
        )

    def holds(self, other: "Size") -> bool:
        return (
            self.disk >= other.disk
            and self.cpus >= other.cpus
            and self.memory >= other.memory
            and self.gpus >= other.gpus
        )


class IdleReason(NamedTuple):
    cause: Idle
    detail: str = ""
    short_of: str | None = None


def reason_of(cause: Cause, job: Job) -> IdleReason:
    """For the room that such a job would take."""
    fit = f"jobs of {short(job.submitter)} fit"
    if cause is Cause.NEXT_CYCLE:
        return IdleReason(Idle.NEXT_CYCLE, fit)
    if cause.gate is Gate.START:
        return IdleReason(Idle.NOT_STARTING, f"{fit}, and do not start or stay ({cause.label})")
    return IdleReason(Idle.HELD_BACK, f"{fit}, and are kept out ({cause.label})")


@dataclass(eq=False)
class UnplacedJobs:
    """Like jobs that have no place yet."""

    first: Job
    fit: Fit
    cause: Cause
    size: Size
    jobs: int

    @cached_property
    def reason(self) -> IdleReason:
        return reason_of(self.cause, self.first)


class Packing:
    def __init__(self, inventory: Inventory, units: int) -> None:
        self.left = {row: Size.of_slot(inventory.units[row].slot) for row in members(units)}
        self.given: defaultdict[int, list[tuple[IdleReason, Size]]] = defaultdict(list)
        self._divisible = set(members(units & inventory.divisible))

    def leave(self, row: int, reason: IdleReason, left: Size) -> None:
        """Takes all of a unit, but for what is `left` of a partitionable one."""
        whole = self.left[row]
        taken = Size._make(map(sub, whole, left)) if row in self._divisible else whole
        self._take(row, reason, taken)

    def _give(self, row: int, demand: UnplacedJobs) -> None:
        """Puts as many of the jobs there as find room."""
        left, size = self.left[row], demand.size
        if row not in self._divisible:
            jobs, taken = min(demand.jobs, int(left.cpus > 0)), left
        elif left.holds(size):
            room = [has // needs for has, needs in zip(left, size, strict=True) if needs]
            jobs = int(min(demand.jobs, *room))
            taken = Size._make([needs * jobs for needs in size])
        else:
            return
        if jobs > 0:
            demand.jobs -= jobs
            self._take(row, demand.reason, taken)

    def _take(self, row: int, reason: IdleReason, taken: Size) -> None:
        self.given[row].append((reason, taken))
        self.left[row] = Size._make(map(sub, self.left[row], taken))

    def spread(self, demands: Iterable[UnplacedJobs]) -> None:
        still_open = mask_of(row for row, left in self.left.items() if left.cpus > 0)
        too_few_cores: defaultdict[float, int] = defaultdict(int)
        for demand in sorted(demands, key=lambda each: each.size.memory):
            if demand.jobs <= 0:
                continue
            cpus = demand.size.cpus
            rows = without(demand.fit.fits & still_open, too_few_cores[cpus])
            full, small = self._fill(rows, demand)
            if full:
                still_open ^= mask_of(full)
            if small:
                too_few_cores[cpus] |= mask_of(small)

    def _fill(self, rows: int, demand: UnplacedJobs) -> tuple[list[int], list[int]]:
        """Returns the units that are now full, and those with too few cores for such a job."""
        cpus, memory, disk, _ = demand.size
        full, small = [], []
        for row in members(rows):
            left = self.left[row]
            # No order of the jobs rules out a unit that is short of disk, so it is met often.
            if left.disk >= disk or row not in self._divisible:
                self._give(row, demand)
                if demand.jobs <= 0:
                    break
                left = self.left[row]
            if left.cpus < 1 or left.memory < memory:  # the later ones need no less
                full.append(row)
            elif left.cpus < cpus:
                small.append(row)
        return full, small
