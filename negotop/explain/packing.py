"""Lays the waiting jobs into the free room by their sizes, to see how much of it they could use."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from negotop.model.codes import Cause, Idle
from negotop.pool.analysis import Kind
from negotop.pool.classads import Ad, number
from negotop.pool.inventory import Inventory
from negotop.pool.masks import members
from negotop.words import short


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
        cpus, *others = (max(0, number(job, f"request{name}")) for name in cls._fields)
        return cls(max(1, cpus), *others)


class Fate(NamedTuple):
    cause: Idle
    detail: str = ""
    short_of: str | None = None


@dataclass(slots=True)
class Demand:
    """Like jobs that have no place yet."""

    kind: Kind
    size: Size
    jobs: int
    kept_out_by: Cause | None

    @property
    def owner(self) -> str:
        return short(self.kind.jobs[0].submitter)

    @property
    def welcome(self) -> Fate:
        return Fate(Idle.NEXT_CYCLE, f"jobs of {self.owner} fit")

    @property
    def unwelcome(self) -> Fate:
        why = self.kept_out_by.label if self.kept_out_by else "its limit in this cycle"
        return Fate(Idle.HELD_BACK, f"jobs of {self.owner} fit, and are kept out ({why})")


class Packing:
    def __init__(self, inventory: Inventory, units: int) -> None:
        self.left = {row: Size.of_slot(inventory.units[row].slot) for row in members(units)}
        self.given: defaultdict[int, list[tuple[Fate, Size]]] = defaultdict(list)
        self._divisible = set(members(units & inventory.divisible))
        self._open = units & inventory.has_cores

    def give(self, row: int, demand: Demand, fate: Fate, most: int) -> int:
        """Returns how many of the jobs found room."""
        left, size = self.left[row], demand.size
        if row in self._divisible:
            pairs = zip(left, size, strict=True)
            jobs = int(min(most, *(has // needs for has, needs in pairs if needs)))
            taken = Size(*(needs * jobs for needs in size))
        else:
            jobs, taken = min(most, int(left.cpus > 0)), left
        if jobs <= 0:
            return 0
        demand.jobs -= jobs
        self.take(row, fate, taken)
        return jobs

    def take(self, row: int, fate: Fate, taken: Size) -> None:
        self.given[row].append((fate, taken))
        left = Size(*(has - gone for has, gone in zip(self.left[row], taken, strict=True)))
        self.left[row] = left

    def spread(self, demands: Iterable[Demand], passed_over: int) -> None:
        """`passed_over` are the units on which a cycle has shown that a fitting job is not let."""
        still_open = self._open
        too_few_cores: defaultdict[float, int] = defaultdict(int)
        for demand in sorted(demands, key=lambda each: each.size.memory):
            size = demand.size
            rows = demand.kind.fit.fits & still_open & ~too_few_cores[size.cpus]
            for row in members(rows) if demand.jobs > 0 else ():
                is_kept_out = demand.kept_out_by or passed_over >> row & 1
                self.give(
                    row, demand, demand.unwelcome if is_kept_out else demand.welcome, demand.jobs
                )
                if demand.jobs <= 0:
                    break
                left = self.left[row]
                if left.cpus < 1 or left.memory < size.memory:  # the later ones need no less
                    still_open ^= 1 << row
                elif left.cpus < size.cpus:
                    too_few_cores[size.cpus] |= 1 << row
