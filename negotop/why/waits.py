"""The jobs that a forecast is asked about, each with what stops it now."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from negotop.engine.fates import JobKey, key_of
from negotop.errors import UsageError
from negotop.model.codes import Cause
from negotop.model.forecast import Wait
from negotop.pool.jobs import Job, cores_of, is_running, yet_to_make
from negotop.pool.slot_ads import is_claimed
from negotop.pool.state import Pool
from negotop.why.crowds import members_of, names_in
from negotop.why.from_pool import is_of
from negotop.why.inquiry import Inquiry, unknown_name
from negotop.why.obstacles import SUMMARIES
from negotop.why.subjects import JobName
from negotop.why.witness import Witness

# No job's end and no cycle mends these. Someone has to, and no run can know when.
HOPELESS = (
    Cause.NEVER_FITS,
    Cause.REFUSED,
    Cause.NO_MACHINES,
    Cause.OFFLINE,
    Cause.BROKEN,
    Cause.EXCLUDED,
    Cause.NEGOTIATOR_DOWN,
    Cause.REMATCH_LOOP,
)
_PROMISED = "it has its match, and waits for the job there to be evicted"
_UNMADE = "its job factory has not made it yet"


class Asked(NamedTuple):
    waits: list[Wait]
    to_end: set[JobKey]  # of a submitter or a group: all its jobs that run or can start


def asked_about(name: str | None, pool: Pool) -> Asked:
    """With no name, every waiting job."""
    if name is None:
        return Asked(list(_waits(pool, lambda _: True)), set())
    one = JobName.parse(name.strip())
    if one:
        named = _waits(pool, lambda job: job.id == one.id and one.may_be_on(job.schedd))
        return Asked(list(named), set())
    members = _members(name.strip(), pool)
    waits = list(_waits(pool, lambda job: is_of(job, members)))
    here = {slot.get("globaljobid") for slot in pool.slots if is_claimed(slot)}
    running = (job for job in pool.jobs if is_running(job) and job.ad.get("globaljobid") in here)
    to_end = {key_of(job) for job in running if is_of(job, members)}
    return Asked(
        waits, to_end | {(each.schedd, each.job) for each in waits if not each.is_hopeless}
    )


def _members(name: str, pool: Pool) -> set[str]:
    names = names_in(pool, name)
    meant = names.meant_by(name)
    if not meant:
        raise unknown_name(name, names)
    if meant[0] in names.machines:
        raise UsageError(f"{meant[0]} is a machine; name a job, a submitter or a group")
    return {member for each in meant for member in members_of(each, names, pool)}


def _waits(pool: Pool, is_wanted: Callable[[Job], bool]) -> Iterator[Wait]:
    unmade = [(last, job) for last, job in yet_to_make(pool.jobs) if is_wanted(job)]
    idle = [job for jobs in pool.idle.values() for job in jobs]
    wanted = list(filter(is_wanted, idle))
    if not wanted and not unmade:
        return
    inquiry = Inquiry(Witness(""), pool)
    promised = {key_of(job) for job, _ in inquiry.promises}
    gates = inquiry.about({job.submitter for job in (*wanted, *(job for _, job in unmade))}).gates
    places = {key_of(job): n for jobs in pool.idle.values() for n, job in enumerate(jobs, 1)}

    def wait(job: Job, cause: Cause, reason: str) -> Wait:
        return Wait(
            job=job.id,
            schedd=job.schedd,
            submitter=job.submitter,
            cores=cores_of(job),
            place=places.get(key_of(job)),
            cause=cause,
            reason=reason,
            is_hopeless=cause in HOPELESS,
        )

    for job in wanted:
        if key_of(job) in promised:
            yield wait(job, Cause.BUSY, _PROMISED)
        else:
            cause = gates.cause_of(job)
            yield wait(job, cause, SUMMARIES[cause])
    for last, job in unmade:
        is_judged = key_of(last) in places and key_of(last) not in promised
        like = gates.cause_of(last) if is_judged else None
        if like in HOPELESS:
            yield wait(job, like, SUMMARIES[like])
        else:
            yield wait(job, Cause.NOT_MATERIALIZED, _UNMADE)
