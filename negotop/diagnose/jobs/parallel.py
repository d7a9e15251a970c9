"""The dedicated scheduler: the slots that it keeps, and its scheduling groups."""

from collections import Counter

from negotop.classad.classads import Ad, flag, string
from negotop.engine.stop_reasons import JobKey, key_of
from negotop.match.census import Census
from negotop.match.masks import members
from negotop.model.codes import Reality
from negotop.model.names import DEDICATED
from negotop.pool.jobs import Job, user_of
from negotop.pool.slot_ads import name_of
from negotop.pool.state import Pool


def kept_slots(pool: Pool) -> dict[str, Job]:
    """The claims that stay idle while a parallel job gathers its nodes, by the slot's name."""
    firsts = {name: jobs[0] for (name, _), jobs in pool.idle.items() if name.startswith(DEDICATED)}
    kept = {}
    for slot in filter(_is_claimed_and_idle, pool.slots if firsts else ()):
        job = firsts.get(string(slot, "dedicatedscheduler") or "")
        if job and string(slot, "remoteuser") in (job.submitter, user_of(job.ad)):
            kept[name_of(slot)] = job
    return kept


def _is_claimed_and_idle(slot: Ad) -> bool:
    return (string(slot, "state"), string(slot, "activity")) == ("Claimed", "Idle")


def nodes_kept(pool: Pool) -> Counter[JobKey]:
    return Counter(map(key_of, kept_slots(pool).values()))


def still_wanted(pool: Pool) -> dict[JobKey, Job]:
    """Each parallel job that has some of its nodes, asking only for the rest."""
    if pool.reality is Reality.SIMULATED:  # there it does so already
        return {}
    kept = nodes_kept(pool)
    return {
        key_of(job): job._replace(ad={**job.ad, "maxhosts": str(job.nodes - kept[key_of(job)])})
        for job in kept_slots(pool).values()
    }


def wants_one_group(job: Job) -> bool:
    return job.parallel and flag(job.ad, "wantparallelschedulinggroups")


def room_by_group(census: Census, rows: int) -> Counter[str]:
    """How many nodes the slots in these rows have room for, by ParallelSchedulingGroup."""
    room: Counter[str] = Counter()
    for row in members(rows & census.willing):
        slot = census.inventory.table.ad(row)
        group = string(slot, "parallelschedulinggroup")
        if group:
            room[group] += census.copies_on(slot)
    return room
