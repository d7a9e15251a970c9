"""What if a submitter's jobs asked for another amount of something."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from negotop.classad.classads import Ad, number
from negotop.model.runs import JobKind, PastJob
from negotop.past.history import JobHistory
from negotop.pool.jobs import charged_name
from negotop.pool.submitters import count_submitters
from negotop.readable import count, quantity, resource_name, short
from negotop.sim.setup import Setup

_OF_EACH_JOB = ("memory", "disk")  # in a history; the others are of its kind


def with_request(setup: Setup, submitter: str, resource: str, amount: int) -> Setup:
    """A job that a snapshot shows running keeps the slot that it has."""
    pool, request = setup.pool, {f"request{resource}": str(amount)}
    jobs = tuple(
        job._replace(ad={**job.ad, **request})
        if submitter in (job.submitter, job.parallel and charged_name(job.ad))
        else job
        for job in pool.jobs
    )
    workloads = tuple(
        replace(each, ad={**each.ad, **request}) if charged_name(each.ad) == submitter else each
        for each in setup.workloads
    )
    pool = replace(
        pool, jobs=jobs, remarks=(*pool.remarks, *_doubts(setup, submitter, resource, amount))
    )
    if resource == "cpus" and not workloads:
        pool = replace(pool, submitters=count_submitters(jobs, pool.slots, pool.submitters))
    history = setup.history and _asking(setup.history, submitter, resource, amount)
    return replace(setup, pool=pool, workloads=workloads, history=history)


def usual_request(setup: Setup, submitter: str, resource: str) -> float | None:
    ads: list[Ad] = [job.ad for job in setup.pool.jobs if job.submitter == submitter]
    ads += [each.ad for each in setup.workloads if charged_name(each.ad) == submitter]
    ads += [job.ad for job in _past_jobs(setup, submitter)]
    amounts = Counter(number(ad, f"request{resource}") for ad in ads)
    return next((amount for amount, _ in amounts.most_common(1)), None)


def _past_jobs(setup: Setup, submitter: str) -> list[PastJob]:
    return setup.history.by_submitter.get(submitter, []) if setup.history else []


def _asking(history: JobHistory, submitter: str, resource: str, amount: int) -> JobHistory:
    kinds: dict[int, JobKind] = {}

    def changed(job: PastJob) -> PastJob:
        if resource in _OF_EACH_JOB:
            return structs.replace(job, **{resource: amount})
        if id(job.kind) not in kinds:
            ad = job.kind.ad | {f"request{resource}": str(amount)}
            kinds[id(job.kind)] = structs.replace(job.kind, ad=ad)
        return structs.replace(job, kind=kinds[id(job.kind)])

    jobs = [changed(job) if job.kind.submitter == submitter else job for job in history.jobs]
    return replace(history, jobs=jobs)


def _doubts(setup: Setup, submitter: str, resource: str, amount: int) -> Iterator[str]:
    used = [job.memory_used for job in _past_jobs(setup, submitter) if job.memory_used]
    over = sum(each > amount for each in used)
    if resource == "memory" and over:
        yield (
            f"of {count(len(used), 'measured job')} of {short(submitter)}, {over:,} used over "
            f"{quantity(resource, amount)}; here they run, but a real pool may hold them"
        )
    elif resource not in _OF_EACH_JOB:
        yield f"each job is assumed to run as long with another number of {resource_name(resource)}"
