"""Takes from a cycle the figures that are added up over time."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from negotop.model.capacity import Capacity
from negotop.model.causes import (
    CONTENT,
    Cause,
    Gate,
    Got,
    Outcome,
)
from negotop.model.concluded import Explained, Standing, jobs_by_cause
from negotop.model.names import WHOLE_POOL
from negotop.model.observed import Cycle, Waiting
from negotop.model.series import Sample, wait_class
from negotop.past.dues import Demand, is_short, lineage, shared_out

_ALIKE = 0.05


def samples_of(explained: Explained) -> dict[str, Sample]:
    submitters = _of_submitters(explained)
    whole = pool_sample(explained.cycle)
    return {WHOLE_POOL: whole, **_of_groups(explained, submitters), **submitters}


def pool_sample(cycle: Cycle) -> Sample:
    capacity = cycle.capacity
    if not capacity:
        return Sample(is_group=True, entitled=cycle.weight)
    return Sample(
        is_group=True,
        held=capacity.cores.running,
        entitled=capacity.cores.total,
        gpus=capacity.gpus.running,
        gpus_offered=capacity.gpus.total,
        idle=capacity.cores.idle,
    )


def group_samples(explained: Explained) -> dict[str, Sample]:
    """The same for the groups alone, which without a pool is far less work."""
    return _of_groups(explained, _of_submitters(explained) if explained.cycle.capacity else {})


def _plain(standing: Standing) -> Sample:
    return Sample(
        is_group=standing.is_group,
        group=standing.group,
        priority=standing.priority,
        matched=standing.matched,
        usage=standing.usage,
        entitled=standing.entitled,
        waiting=standing.waiting,
    )


def _short_for(records: list[Waiting], outcome: Outcome) -> Cause:
    """Jobs that nothing could run are not why it is short, while it has others that could."""
    could_run = [each for each in records if each.cause.gate > Gate.MACHINES]
    cause = next(iter(jobs_by_cause(could_run or records)), outcome)
    if cause in CONTENT:
        return Cause.NEXT_CYCLE
    is_unknown = isinstance(cause, Got) or cause in (Cause.NO_MATCH, Cause.NO_REASON)
    return Cause.UNKNOWN if is_unknown else Cause(cause)


def _with_due(
    sample: Sample, due: float | None, records: list[Waiting], outcome: Outcome
) -> Sample:
    if due is None or sample.held is None or not is_short(sample.held, due):
        return replace(sample, due=due)
    return replace(sample, due=due, short=_short_for(records, outcome))


def _records_by_name(explained: Explained) -> defaultdict[str, list[Waiting]]:
    """Of each submitter, and of each group with its subgroups, whose name is in lower case."""
    groups = {each.name: (each.group or "").lower() for each in explained.submitters}
    records: defaultdict[str, list[Waiting]] = defaultdict(list)
    for record in explained.waiting:
        for name in (record.submitter, *lineage(groups[record.submitter])):
            records[name].append(record)
    return records


def _of_submitters(explained: Explained) -> dict[str, Sample]:
    cycle, capacity = explained.cycle, explained.cycle.capacity
    evicted = Counter(match.preempted for match in cycle.matches if match.preempted)
    waits: defaultdict[str | None, list[int | None]] = defaultdict(list)
    for start in cycle.starts or ():
        waits[start.submitter].append(wait_class(start.start_wait))
    at_the_start = {turn.submitter: turn.usage for turn in reversed(cycle.turns)}
    gpus = _gpus_held(capacity)
    samples = {}
    for standing in explained.submitters:
        name = standing.name
        held = standing.running if capacity else at_the_start.get(name)
        backlog = capacity.backlogs.get(name) if capacity else None
        # Where only the number of waiting jobs is known, each is taken to want one core.
        waiting = (backlog.cores or backlog.jobs) if backlog else (standing.waiting or 0)
        samples[name] = replace(
            _plain(standing),
            held=held,
            wanted=None if held is None else held + waiting,
            gpus=gpus.get(name),
            evicted=evicted[name],
            waits=None if cycle.starts is None else tuple(waits[name]),
        )
    records = _records_by_name(explained)
    dues = dict(_dues(explained, capacity, samples) if capacity else _logged_dues(samples))
    return {
        each.name: _with_due(
            samples[each.name], dues.get(each.name), records[each.name], each.outcome
        )
        for each in explained.submitters
    }


def _gpus_held(capacity: Capacity | None) -> dict[str | None, float]:
    held: defaultdict[str | None, float] = defaultdict(float)
    for machine in capacity.machines if capacity and capacity.gpus.running else ():
        for portion in machine.portions:
            if portion.gpus and not portion.cause:
                held[portion.holder] += portion.gpus
    return held


def _logged_dues(samples: dict[str, Sample]) -> Iterator[tuple[str, float]]:
    for name, sample in samples.items():
        if sample.entitled is not None and sample.wanted is not None:
            yield name, min(sample.entitled, sample.wanted)


def _dues(
    explained: Explained, capacity: Capacity, samples: dict[str, Sample]
) -> Iterator[tuple[str, float]]:
    cycle = explained.cycle
    rooms: dict[str | None, float | None] = {None: capacity.cores.total}
    held: defaultdict[str | None, float] = defaultdict(float)
    for sample in samples.values():
        held[sample.group] += sample.held or 0
    for each in cycle.groups:
        rooms[each.name] = _in_cores(each.quota, cycle, held[each.name], each.usage)
    ceilings = {each.name: each.ceiling for each in cycle.accounts if (each.ceiling or 0) > 0}
    demands: defaultdict[str | None, dict[str, Demand]] = defaultdict(dict)
    for name, sample in samples.items():
        wanted = sample.wanted or 0
        cores = min(wanted, ceilings.get(name) or wanted)
        demands[sample.group][name] = Demand(cores, max(sample.priority or 1, 0.5))
    for group, own in demands.items():
        room = rooms.get(group)
        if room is not None:
            yield from shared_out(room, own).items()


def _in_cores(
    quota: float | None, cycle: Cycle, held: float | None, charged: float | None
) -> float | None:
    """Where slots weigh other than their cores, a group's own jobs show what a core weighs."""
    cores = cycle.capacity.cores.total if cycle.capacity else None
    if quota is None or not cores or not cycle.weight:
        return quota
    weighs_cores = cycle.capacity and cycle.capacity.weighs_cores
    if not weighs_cores and held and charged and abs(cycle.weight - cores) > _ALIKE * cores:
        return quota * held / charged
    return quota * cores / cycle.weight


def _of_groups(explained: Explained, submitters: dict[str, Sample]) -> dict[str, Sample]:
    cycle = explained.cycle
    held: Counter[str] = Counter()
    wanted: Counter[str] = Counter()
    figures = [(each.group, each.held, each.wanted) for each in submitters.values()]
    if not cycle.capacity:
        figures = [(each.name, each.usage, each.requested) for each in cycle.groups]
    for group, holds, wants in figures:
        for key in lineage((group or "").lower()):
            held.update({} if holds is None else {key: holds})
            wanted.update({} if wants is None else {key: wants})
    charged: defaultdict[str, float] = defaultdict(float)
    for each in cycle.groups if cycle.capacity else ():
        for key in lineage(each.name.lower()):
            charged[key] += each.usage or 0
    records = _records_by_name(explained)
    samples = {}
    for standing in explained.groups:
        key, nothing = standing.name.lower(), 0 if cycle.capacity else None
        quota = _in_cores(standing.entitled, cycle, held.get(key), charged[key])
        wants = wanted.get(key, nothing)
        sample = replace(_plain(standing), held=held.get(key, nothing), wanted=wants)
        due = None if quota is None or wants is None else min(quota, wants)
        samples[standing.name] = _with_due(sample, due, records[key], standing.outcome)
    return samples
