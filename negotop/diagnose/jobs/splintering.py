"""Finds the attribute that splits a queue into so many autoclusters that cycles are slow."""

from collections.abc import Iterator

from negotop.classad import classads, syntax
from negotop.diagnose.jobs.trial import Trial
from negotop.match.analysis import Analyst
from negotop.model.observed import Splintered
from negotop.pool.jobs import Job

_MANY = 500  # autoclusters
_SAMPLED = 5  # jobs whose Requirements are followed


def splintered_queues(analyst: Analyst, trial: Trial) -> Iterator[Splintered]:
    for jobs in trial.pool.idle.values():
        yield from filter(None, [splintered(analyst, trial, jobs)])


def splintered(analyst: Analyst, trial: Trial, queue: list[Job]) -> Splintered | None:
    if len(queue) < _MANY:
        return None
    one_of_each = {trial.stop(job).autocluster: job for job in queue}
    jobs = list(one_of_each.values())
    if len(jobs) < _MANY:
        return None
    names = _significant(analyst, jobs[:_SAMPLED])
    values = {name: len({job.ad.get(name) for job in jobs}) for name in sorted(names)}
    name = max(values, key=values.__getitem__)
    spelt = analyst.pool.spelling.get(name) or syntax.spelling_in(jobs[0].ad["requirements"], name)
    return Splintered(
        submitter=queue[0].submitter,
        schedd=queue[0].schedd,
        jobs=len(queue),
        autoclusters=len(jobs),
        attribute=spelt or name,
        values=values[name],
    )


def _significant(analyst: Analyst, jobs: list[Job]) -> set[str]:
    """The names that matching reads, and those that the schedd lists as significant."""
    names = {"requirements", "rank", "concurrencylimits", *analyst.inventory.table.job_names()}
    for job in jobs:
        names.update((classads.string(job.ad, "autoclusterattrs") or "").lower().split(","))
        names.update(classads.needed_by(job.ad, tuple(names)))
    return names
