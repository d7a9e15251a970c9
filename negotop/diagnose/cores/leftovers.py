"""Why the room that no waiting job can use is of no use to any."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import chain
from math import inf
from operator import or_

from negotop.diagnose.cores.packing import IdleReason, Size, UnplacedJobs
from negotop.match.analysis import Analyst
from negotop.match.masks import NumberLine, mask_of, members, without
from negotop.match.objections import refusals
from negotop.model.codes import Idle
from negotop.readable import clip, listing, quantity, resource_name, short

UNWANTED = IdleReason(Idle.UNWANTED, "no waiting job wants it")
OUT_OF_SIGHT = IdleReason(Idle.UNKNOWN, "jobs on a schedd that does not answer may want it")
_BESIDE_CORES = ("memory", "gpus", "disk")
_SHORT_OF = {
    resource: IdleReason(
        Idle.STRANDED,
        f"the waiting jobs that it would take need more {resource_name(resource)} than it has left",
        resource,
    )
    for resource in ("cpus", *_BESIDE_CORES)
}
_NOT_INTO_LEFTOVERS = IdleReason(Idle.RESERVED, "its policy lets no waiting job into what is left")


class Leftovers:
    def __init__(self, analyst: Analyst, left: Mapping[int, Size]) -> None:
        self._analyst = analyst
        self._units = mask_of(left)
        self._lines = {
            name: _line_of({row: size[place] for row, size in left.items()})
            for place, name in enumerate(Size._fields)
        }
        self._amounts = {
            name: [*sorted({getattr(size, name) for size in left.values()}), inf]
            for name in ("memory", "disk")
        }
        self._enough: dict[tuple[str, float], int] = {}

    def reasons(self, demands: Sequence[UnplacedJobs]) -> dict[int, IdleReason]:
        """By unit. One that is not listed is unwanted."""
        reasons: dict[int, IdleReason] = {}
        left = self._units
        for reason, units in chain(self._kept_from(demands), self._too_small(demands)):
            reasons |= dict.fromkeys(members(units & left), reason)
            left &= ~units
        for demand in demands:
            if not left:
                break
            refusing = self._analyst.refusing(demand.first) & left
            if refusing:
                reasons |= self._refusals(demand, refusing)
                left ^= refusing
        return reasons

    def _with(self, resource: str, amount: float) -> int:
        if (resource, amount) not in self._enough:
            self._enough[resource, amount] = self._lines[resource].where(">=", amount)
        return self._enough[resource, amount]

    def _rounded_up(self, size: Size) -> Size:
        """To the next memory and disk that some unit has left, which the same units have."""
        cpus, memory, disk, gpus = size
        memories, disks = self._amounts["memory"], self._amounts["disk"]
        return Size(
            cpus, memories[bisect_left(memories, memory)], disks[bisect_left(disks, disk)], gpus
        )

    def _kept_from(self, demands: Sequence[UnplacedJobs]) -> Iterator[tuple[IdleReason, int]]:
        left = self._with("cpus", 1)
        for demand in demands:
            units = demand.fit.kept_from & left
            if units:
                barriers = listing(self._analyst.census(demand.first).barriers)
                owner = short(demand.first.submitter)
                detail = f"jobs of {owner} fit, and are kept from it by {barriers}"
                yield IdleReason(Idle.HELD_BACK, detail), units
                left ^= units

    def _too_small(self, demands: Sequence[UnplacedJobs]) -> Iterator[tuple[IdleReason, int]]:
        """Of the units that would take some job if empty. Each gets the first reason yielded."""
        takers: defaultdict[Size, int] = defaultdict(int)
        alike = {(self._rounded_up(each.size), id(each.fit.takes)): each for each in demands}
        for (size, _), demand in alike.items():
            takers[size] |= demand.fit.takes
        only_cores: defaultdict[float, int] = defaultdict(int)  # by the cores that are needed
        cores_too: defaultdict[float, int] = defaultdict(int)
        short: defaultdict[str, int] = defaultdict(int)
        unexplained = 0
        for size, takes in sorted(takers.items()):
            has_cores = takes & self._with("cpus", size.cpus)
            has_the_rest = takes
            for resource in _BESIDE_CORES:
                enough = self._with(resource, getattr(size, resource))
                short[resource] |= without(has_cores & has_the_rest, enough)
                has_the_rest &= enough
            only_cores[size.cpus] |= without(has_the_rest, has_cores)
            cores_too[size.cpus] |= takes ^ has_cores
            if size.gpus:  # there are enough, but not of the kind that it asks for
                short["gpus"] |= has_cores & has_the_rest
            else:
                unexplained |= has_cores & has_the_rest

        yield _SHORT_OF["cpus"], reduce(or_, cores_too.values(), 0) & ~self._with("cpus", 1)
        yield _NOT_INTO_LEFTOVERS, unexplained
        yield from _fragmented(only_cores)
        yield from ((_SHORT_OF[resource], short[resource]) for resource in _BESIDE_CORES)
        yield from _fragmented(cores_too)

    def _refusals(self, demand: UnplacedJobs, units: int) -> dict[int, IdleReason]:
        job, owner = self._analyst.census(demand.first).job, short(demand.first.submitter)
        reasons: dict[int, IdleReason] = {}
        for clause, rows in refusals(self._analyst.inventory.table, job, units).items():
            detail = f"it refuses every waiting job; {owner}'s fail `{clip(clause.text, 100)}`"
            if clause.is_all_of_start:
                detail = "it refuses every job, since its START is false"
            reasons |= dict.fromkeys(members(rows), IdleReason(Idle.RESERVED, detail))
        return reasons


def _line_of(amounts: Mapping[int, float]) -> NumberLine:
    return NumberLine(amounts, amounts.__getitem__)


def _fragmented(by_need: Mapping[float, int]) -> Iterator[tuple[IdleReason, int]]:
    for cpus, units in by_need.items():
        detail = f"the waiting jobs that it would take need {quantity('cpus', cpus)} together"
        yield IdleReason(Idle.FRAGMENTED, detail), units
