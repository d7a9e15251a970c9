"""Lays the waiting jobs into the free room by their sizes, to see how much of it they could use."""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cached_property
from operator import sub
from typing import NamedTuple

from negotop.classad.classads import Ad, number
from negotop.match.analysis import LikeJobs
from negotop.match.inventory import Inventory
from negotop.match.masks import mask_of, members, without
from negotop.model.codes import Cause, Idle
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


@dataclass(eq=False)
class UnplacedJobs:
    """Like jobs that have no place yet."""

    kind: LikeJobs
    size: Size
    jobs: int
    kept_out_by: Cause | None

    @property
    def owner(self) -> str:
        return short(self.kind.jobs[0].submitter)

    @cached_property
    def welcome(self) -> IdleReason:
        return IdleReason(Idle.NEXT_CYCLE, f"jobs of {self.owner} fit")

    @cached_property
    def unwelcome(self) -> IdleReason:
        why = self.kept_out_by.label if self.kept_out_by else "its limit in this cycle"
        return IdleReason(Idle.HELD_BACK, f"jobs of {self.owner} fit, and are kept out ({why})")


class Packing:
    def __init__(self, inventory: Inventory, units: int) -> None:
        self.left = {row: Size.of_slot(inventory.units[row].slot) for row in members(units)}
        self.given: defaultdict[int, list[tuple[IdleReason, Size]]] = defaultdict(list)
        self._divisible = set(members(units & inventory.divisible))

    def give(self, row: int, demand: UnplacedJobs, fate: IdleReason, most: int) -> None:
        """Puts as many of the jobs there as find room, up to `most`."""
        left, size = self.left[row], demand.size
        if row not in self._divisible:
            jobs, taken = min(most, int(left.cpus > 0)), left
        elif left.holds(size):
            room = [has // needs for has, needs in zip(left, size, strict=True) if needs]
            jobs = int(min(most, *room))
            taken = Size._make([needs * jobs for needs in size])
        else:
            return
        if jobs > 0:
            demand.jobs -= jobs
            self.take(row, fate, taken)

    def take(self, row: int, fate: IdleReason, taken: Size) -> None:
        self.given[row].append((fate, taken))
        self.left[row] = Size._make(map(sub, self.left[row], taken))

    def spread(self, demands: Iterable[UnplacedJobs], passed_over: Container[int]) -> None:
        """`passed_over` are the units on which a cycle has shown that a fitting job is not let."""
        still_open = mask_of(row for row, left in self.left.items() if left.cpus > 0)
        too_few_cores: defaultdict[float, int] = defaultdict(int)
        for demand in sorted(demands, key=lambda each: each.size.memory):
            if demand.jobs <= 0:
                continue
            cpus = demand.size.cpus
            rows = without(demand.kind.fit.fits & still_open, too_few_cores[cpus])
            full, small = self._fill(rows, demand, passed_over)
            if full:
                still_open ^= mask_of(full)
            if small:
                too_few_cores[cpus] |= mask_of(small)

    def _fill(
        self, rows: int, demand: UnplacedJobs, passed_over: Container[int]
    ) -> tuple[list[int], list[int]]:
        """Returns the units that are now full, and those with too few cores for such a job."""
        cpus, memory, disk, _ = demand.size
        full, small = [], []
        for row in members(rows):
            left = self.left[row]
            # No order of the jobs rules out a unit that is short of disk, so it is met often.
            if left.disk >= disk or row not in self._divisible:
                is_kept_out = demand.kept_out_by or row in passed_over
                fate = demand.unwelcome if is_kept_out else demand.welcome
                self.give(row, demand, fate, demand.jobs)
                if demand.jobs <= 0:
                    break
                left = self.left[row]
            if left.cpus < 1 or left.memory < memory:  # the later ones need no less
                full.append(row)
            elif left.cpus < cpus:
                small.append(row)
        return full, small
