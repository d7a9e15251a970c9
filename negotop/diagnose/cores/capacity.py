"""Gives every core, GPU and megabyte of the pool to a submitter, or to one cause of idleness."""

from collections import defaultdict
from collections.abc import Iterator
from heapq import nsmallest
from itertools import chain, groupby
from operator import attrgetter, mul

from msgspec.structs import replace

from negotop.classad.classads import Ad, flag, number
from negotop.diagnose.cores.free_room import FreeRoom
from negotop.diagnose.cores.packing import IdleReason, Size
from negotop.diagnose.jobs.counting import Stopped
from negotop.diagnose.jobs.gates import Gates
from negotop.diagnose.jobs.parallel import kept_slots
from negotop.match.analysis import Analyst
from negotop.match.inventory import Unit
from negotop.match.masks import members
from negotop.model.capacity import Backlog, Capacity, Machine, Portion, ResourceUse
from negotop.model.codes import Idle
from negotop.pool.draining import drain_in_words
from negotop.pool.jobs import Job, cores_of, jobs_in, status_since, time_since
from negotop.pool.slot_ads import (
    broken_by,
    charged_user,
    is_draining,
    is_free,
    is_of_a_pilot,
    is_partitionable,
    is_suspended,
    is_working,
    name_of,
)
from negotop.pool.state import Pool

_BETWEEN_JOBS = "it is claimed and runs nothing, or a job is starting or leaving"
_NO_AD = "the collector has no ad for the slot, as when a job is starting or leaving"
_FEW_PILOTS = 4
_likeness = attrgetter("holder", "cause", "detail", "gpu_cause")
_ByCause = defaultdict[Idle | None, float]


def capacity_of(gates: Gates, stopped: list[Stopped], age: float) -> Capacity:
    analyst, free_room = gates.analyst, FreeRoom(gates, stopped)
    machines = tuple(_Surveyor(analyst, free_room).machines())
    cores: _ByCause = defaultdict(float)
    gpus: _ByCause = defaultdict(float)
    memory: _ByCause = defaultdict(float)
    running: defaultdict[str, float] = defaultdict(float)
    stranded: defaultdict[str, float] = defaultdict(float)
    for portion in chain.from_iterable(machine.portions for machine in machines):
        cores[portion.cause] += portion.cores
        gpus[portion.gpu_cause or portion.cause] += portion.gpus
        memory[portion.cause] += portion.memory
        if portion.short_of and portion.cores:
            stranded[portion.short_of] += portion.cores
        elif portion.holder and not portion.cause:
            running[portion.holder] += portion.cores
    return Capacity(
        age=age,
        cores=_use(cores),
        gpus=_use(gpus),
        memory=_use(memory),
        short_of=tuple(sorted(stranded, key=stranded.__getitem__, reverse=True)),
        running=dict(running),
        backlogs=_backlogs(analyst.pool),
        out_of_sight=analyst.pool.out_of_sight,
        machines=machines,
        swing=_swing(analyst, machines),
        weighs_cores=_weighs_cores(analyst.pool),
    )


def _swing(analyst: Analyst, machines: tuple[Machine, ...]) -> float:
    pilots = {unit.machine for unit in analyst.inventory.units.values() if is_of_a_pilot(unit.slot)}
    return sum(nsmallest(_FEW_PILOTS, (each.cores for each in machines if each.name in pilots)))


def _weighs_cores(pool: Pool) -> bool:
    usual = pool.config.expression("SLOT_WEIGHT") or "Cpus"
    weights = {usual, *(slot.get("slotweight", usual) for slot in pool.slots)}
    is_by_cores = all(weight.lower() == "cpus" for weight in weights)
    return is_by_cores and pool.config.flag("NEGOTIATOR_USE_SLOT_WEIGHTS")


def _use(totals: _ByCause) -> ResourceUse:
    idle = {cause: totals[cause] for cause in Idle if totals[cause]}
    return ResourceUse(running=totals[None], idle=idle)


def _backlogs(pool: Pool) -> dict[str, Backlog]:
    counts: defaultdict[str, int] = defaultdict(int)
    cores: defaultdict[str, float] = defaultdict(float)
    dates: defaultdict[str, list[float]] = defaultdict(list)
    for (submitter, _), jobs in pool.idle.items():
        sizes = list(map(jobs_in, jobs))
        counts[submitter] += sum(sizes)
        cores[submitter] += sum(map(mul, sizes, map(cores_of, jobs)))
        dates[submitter] += filter(None, map(status_since, jobs))
    return {
        name: Backlog(
            jobs=jobs,
            longest=time_since(min(dates[name], default=0), pool.now),
            cores=cores[name],
        )
        for name, jobs in counts.items()
    }


class _Surveyor:
    def __init__(self, analyst: Analyst, free_room: FreeRoom) -> None:
        self._units = analyst.inventory.units
        self._now = analyst.pool.now
        self._free_room = free_room
        self._kept = kept_slots(analyst.pool)
        self._hidden_by = {
            row: knob for knob, units in free_room.hidden.items() for row in members(units)
        }

    def machines(self) -> Iterator[Machine]:
        for name, units in groupby(self._units.items(), lambda each: each[1].machine):
            portions: list[Portion] = []
            for row, unit in units:
                portions += self._portions(row, unit)
            yield Machine(name, merged(portions))

    def _portions(self, row: int, unit: Unit) -> Iterator[Portion]:
        if flag(unit.slot, "backfillslot"):  # it hands out the other slots' cores a second time
            return
        yield from map(self._whole, unit.children)
        yield from _unadvertised(unit)
        if self._free_room.has(row):
            yield from self._free(row, _short(unit.name))
        elif not is_free(unit.slot) or self._out_of_use(unit.slot):
            yield self._whole(unit.slot)
        else:
            detail = f"{self._hidden_by[row]} hides it from the negotiator"
            yield _idle(
                _short(unit.name), IdleReason(Idle.EXCLUDED, detail), Size.of_slot(unit.slot)
            )

    def _free(self, row: int, slot: str) -> list[Portion]:
        *given, (reason, left) = self._free_room.of(row)
        portions = [_idle(slot, *piece) for piece in given]
        if left.cpus or left.gpus or left.memory:
            gpu_cause = self._free_room.of_spare_gpus(row) if left.gpus else None
            portions.append(_idle(slot, reason, left, gpu_cause))
        return portions

    def _whole(self, slot: Ad) -> Portion:
        holder, cause, detail = charged_user(slot), None, ""
        if not is_working(slot):
            state = self._out_of_use(slot) if is_free(slot) else None
            pause = "its job is suspended" if is_suspended(slot) else _BETWEEN_JOBS
            if name_of(slot) in self._kept:
                state = _kept_for(self._kept[name_of(slot)])
            cause, detail, _ = state or IdleReason(Idle.BETWEEN_JOBS, pause)
        cores, gpus, memory = number(slot, "cpus", 1), number(slot, "gpus"), number(slot, "memory")
        return Portion(_short(name_of(slot)), 1, holder, cause, cores, gpus, memory, detail)

    def _out_of_use(self, slot: Ad) -> IdleReason | None:
        if is_draining(slot):
            return IdleReason(Idle.DRAINING, drain_in_words([slot], self._now))
        if flag(slot, "offline"):
            return IdleReason(Idle.OFFLINE, "the machine is asleep or switched off")
        reason = broken_by(slot)
        return IdleReason(Idle.BROKEN, reason) if reason else None


def _kept_for(job: Job) -> IdleReason:
    detail = (
        f"the dedicated scheduler keeps it until parallel job {job.id} has all its {job.nodes:,} "
        "slots, or UNUSED_CLAIM_TIMEOUT is over"
    )
    return IdleReason(Idle.RESERVED, detail)


def _unadvertised(unit: Unit) -> Iterator[Portion]:
    """What a partitionable slot has handed out to dynamic slots that the collector lacks."""
    cores = _missing(unit, "cpus") if is_partitionable(unit.slot) else 0
    if cores >= 1:
        size = Size(cores, _missing(unit, "memory"), 0, _missing(unit, "gpus"))
        yield _idle(_short(unit.name), IdleReason(Idle.BETWEEN_JOBS, _NO_AD), size)


def _missing(unit: Unit, resource: str) -> float:
    known = number(unit.slot, resource)
    for child in unit.children:
        known += number(child, resource)
    return max(0, number(unit.slot, f"totalslot{resource}") - known)


def _short(slot_name: str) -> str:
    return slot_name.partition("@")[0]


def _idle(slot: str, reason: IdleReason, size: Size, gpu_cause: Idle | None = None) -> Portion:
    cause, detail, short_of = reason
    cores, memory, _, gpus = size
    return Portion(slot, 1, None, cause, cores, gpus, memory, detail, gpu_cause, short_of)


def merged(portions: list[Portion]) -> tuple[Portion, ...]:
    """A row for every slot would make a large pool's recording too large."""
    if len(set(map(_likeness, portions))) == len(portions):
        return tuple(portions)
    alike: dict[object, list[Portion]] = {}
    for each in portions:
        alike.setdefault(_likeness(each), []).append(each)
    return tuple(group[0] if len(group) == 1 else _sum(group) for group in alike.values())


def _sum(portions: list[Portion]) -> Portion:
    return replace(
        portions[0],
        slots=len({each.slot for each in portions}),
        cores=sum(each.cores for each in portions),
        gpus=sum(each.gpus for each in portions),
        memory=sum(each.memory for each in portions),
    )
