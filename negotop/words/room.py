"""In words: who holds the room that a job needs, and why they keep it."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from negotop.classad import classads
from negotop.classad.classads import Ad, number
from negotop.diagnose.jobs.gates import Gates
from negotop.diagnose.jobs.parallel import kept_slots, room_by_group, wants_one_group
from negotop.engine.stop_reasons import key_of
from negotop.match.census import Census
from negotop.match.objections import refusals
from negotop.model.causes import Cause
from negotop.model.codes import Verdict
from negotop.pool.jobs import Job, charged_name
from negotop.pool.slot_ads import charged_user, is_claimed, name_of
from negotop.readable import agree, clip, count, listing, quantity, short, span

_RANKED = 200  # slots whose RANK is looked at


def room_in_words(gates: Gates, job: Job, cause: Cause) -> Iterator[str]:
    census = gates.analyst.census(job)
    if job.nodes > 1:
        free = census.fits.bit_count()
        yield f"It needs {job.nodes:,} slots at once, and {free:,} would take it now."
        yield from groups_in_words(census, census.fits >> 1, job)
    yield from _kept_in_words(gates, job, census)
    units = census.inventory.each(census.takes)
    claimed = [slot for unit in units for slot in (unit.slot, *unit.children) if is_claimed(slot)]
    yield from _holders_in_words(gates, job, claimed)
    yield from _refusing_neighbours(census)
    if cause is Cause.FITS_IF_DRAINED and _has_smaller_rivals(gates, job):
        yield "Smaller jobs are waiting too, and may take any room that comes free."


def groups_in_words(census: Census, rows: int, job: Job) -> Iterator[str]:
    if not wants_one_group(job):
        return
    text = f"Its {job.nodes:,} slots must all be in one ParallelSchedulingGroup"
    largest = room_by_group(census, rows).most_common(1)
    if largest:
        [(group, room)] = largest
        yield f"{text}, and the one with the most room, {group}, has {room:,}."
    else:
        yield f"{text}, and no slot with room for it is in any."


def _kept_in_words(gates: Gates, job: Job, census: Census) -> Iterator[str]:
    kept = kept_slots(gates.analyst.pool)
    units = census.inventory.each(census.takes) if kept else ()
    names = (name_of(slot) for unit in units for slot in (unit.slot, *unit.children))
    keepers = Counter(key_of(kept[name]) for name in names if name in kept)
    for key, slots in keepers.most_common(1):
        whom = "it" if key == key_of(job) else f"parallel job {key[1]}"
        yield f"The dedicated scheduler keeps {count(slots, 'slot')} idle for {whom}."


def _holders_in_words(gates: Gates, job: Job, claimed: list[Ad]) -> Iterator[str]:
    asker = charged_name(job.ad)
    gpus = _held(claimed, "gpus") if number(job.ad, "requestgpus") else None
    resource, held = ("gpus", gpus) if gpus else ("cpus", _held(claimed, "cpus"))
    if not held:
        return
    names = []
    for name, amount in held.most_common():
        who = f"{short(name)} itself" if name == asker else short(name)
        names.append(f"{who} ({quantity(resource, amount)})")
    what = "The GPUs of the machines" if gpus else "The machines"
    yield f"{what} that could run it are held by {listing(names)}."
    others = held.keys() - {asker}
    if others:
        theirs = [slot for slot in claimed if charged_user(slot) in others]
        yield from _why_not_preempted(gates, job, theirs)
        yield from _reuse(gates, others)


def _held(claimed: list[Ad], resource: str) -> Counter[str]:
    held: Counter[str] = Counter()
    for slot in claimed:
        held[charged_user(slot) or "someone unknown"] += int(number(slot, resource))
    return +held


def _why_not_preempted(gates: Gates, job: Job, slots: list[Ad]) -> Iterator[str]:
    pool = gates.analyst.pool
    if not pool.config.flag("NEGOTIATOR_CONSIDER_PREEMPTION"):
        yield "Preemption is off."
        return
    retiring = (slot for slot in slots if number(slot, "retirementtimeremaining") > 0)
    waits = [
        number(slot, "retirementtimeremaining")
        for slot in islice(retiring, _RANKED)
        if _prefers(slot, job, pool.now)
    ]
    if waits:
        yield (
            f"A machine's RANK prefers this job, which may preempt there in {span(min(waits))}, "
            "when the running job's retirement time (MaxJobRetirementTime) is over."
        )
    elif gates.trials.of(job).stop(job).may_not_preempt and pool.has_config:
        rule = clip(pool.config.text("PREEMPTION_REQUIREMENTS"), 160)
        yield f"PREEMPTION_REQUIREMENTS (`{rule}`) does not let it preempt them."


def _prefers(slot: Ad, job: Job, now: int) -> bool:
    rank = classads.as_number(classads.evaluate("MY.Rank", slot, job.ad, now)) or 0
    return rank > number(slot, "currentrank") and classads.fit(job.ad, slot, now)


def _reuse(gates: Gates, holders: set[str]) -> Iterator[str]:
    waiting: Counter[str] = Counter()
    for (name, _), jobs in gates.analyst.pool.idle.items():
        if name in holders:
            waiting[name] += len(jobs)
    for name, jobs_waiting in waiting.most_common(1):
        yield (
            f"{short(name)} has {count(jobs_waiting, 'more job')} waiting, and may reuse each "
            "claim for them for as long as the machine's CLAIM_WORKLIFE allows."
        )


def _refusing_neighbours(census: Census) -> Iterator[str]:
    """A machine is counted by its best slot, which hides any others that refuse the job."""
    inventory = census.inventory
    free = census.units.get(Verdict.REFUSED, 0) & inventory.has_cores
    if not free or Verdict.REFUSED in census.machines:
        return
    slots = free.bit_count()
    text = (
        f"{count(slots, 'other slot')} {agree(slots, 'are')} free, but {agree(slots, 'refuse')} it"
    )
    clause = next(iter(refusals(inventory.table, census.job, free)), None)
    yield f"{text}: START needs `{clip(clause.text, 120)}`." if clause else f"{text}."


def _has_smaller_rivals(gates: Gates, job: Job) -> bool:
    """Some sites keep machines for wide jobs, and those refuse the smaller ones."""
    cores = number(job.ad, "requestcpus", 1)
    machines = gates.analyst.fit(job).takes
    others = (other for jobs in gates.analyst.pool.idle.values() for other in jobs)
    smaller = (other for other in others if number(other.ad, "requestcpus", 1) < cores)
    return any(gates.analyst.fit(other).takes & machines for other in smaller)
