"""Idle jobs that have their match already, and wait for the slot's job to be evicted."""

from negotop.classad import classads
from negotop.classad.classads import Ad, string
from negotop.pool.jobs import Job, charged_name
from negotop.pool.slot_ads import holder
from negotop.pool.state import Pool


def promises(pool: Pool) -> list[tuple[Job, Ad]]:
    """A slot names only the user that it is promised to, whose first fitting job is taken."""
    found: dict[tuple[str, str], tuple[Job, Ad]] = {}
    for slot in filter(_is_changing_hands, pool.slots):
        queues = (jobs for jobs in pool.idle.values() if charged_name(jobs[0].ad) == holder(slot))
        for job in (job for jobs in queues for job in jobs if (job.schedd, job.id) not in found):
            if classads.fit(job.ad, slot, pool.now):
                found[job.schedd, job.id] = (job, slot)
                break
    return list(found.values())


def _is_changing_hands(slot: Ad) -> bool:
    if "preemptinguser" not in slot:
        return False
    return string(slot, "activity") == "Retiring" or string(slot, "state") == "Preempting"
