"""Finds the job that an id is meant to name, since each schedd numbers its own."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from negotop.model.answers import Caller
from negotop.model.runs import PastJob
from negotop.pool.jobs import Job, charged_name
from negotop.pool.state import Pool
from negotop.readable import listing, short
from negotop.words.answers.departures import Departure
from negotop.words.answers.queue_states import unmaterialized
from negotop.words.answers.subjects import JobName

_MOST_TOLD = 4


class Search(NamedTuple):
    """Of the histories, which are slow to read."""

    job: JobName
    skipped: frozenset[str]  # the schedds that have it in their queues
    is_an_aside: bool  # the job that was meant has been found, so this must not take long


class Asker(NamedTuple):
    """What the one who asks has at hand, besides the pool."""

    local_schedd: str | None = None
    look_up: Callable[[Search], list[Departure]] = lambda _: []
    runs_on_record: Callable[[], Sequence[PastJob]] = tuple  # of the last day
    caller: Caller | None = None


class Use(NamedTuple):
    """One schedd's use of an id."""

    schedd: str
    cluster: list[Job]  # the jobs of that cluster that are in its queue
    jobs: list[Job]  # those of them that the id names
    departure: Departure | None = None

    @property
    def is_silent(self) -> bool:
        """Its schedd does not answer, so it may or may not have used the id."""
        return not self.cluster and not self.departure


class Meaning(NamedTuple):
    wanted: JobName
    meant: list[Use]
    others: list[Use]
    names_schedds: bool  # since the id alone could mislead

    def only_job_of(self, use: Use) -> Job | None:
        """A cluster of one job stands for that job, unless its factory has more to make."""
        has_more = self.wanted.proc is None and use.cluster and unmaterialized(use.cluster, None)
        return use.jobs[0] if len(use.jobs) == 1 and not has_more else None

    def name_of(self, use: Use) -> str:
        job = self.only_job_of(use) or use.departure or self.wanted
        return f"{use.schedd}#{job.id}" if self.names_schedds and use.schedd else job.id

    def about_the_others(self) -> Iterator[str]:
        uses = [self._in_brief(use) for use in self.others]
        if uses:
            yield f"The same id is also used elsewhere: {listing(uses, _MOST_TOLD)}."

    def _in_brief(self, use: Use) -> str:
        name = self.name_of(use)
        if use.departure:
            return f"{name}{use.departure.whose} {use.departure.ending}"
        return f"{name} of {short(charged_name(use.cluster[0].ad))} is in the queue"


def meaning_of(wanted: JobName, pool: Pool, asker: Asker) -> Meaning:
    """The local schedd's job goes first, as with condor_q. Then any that are in a queue."""
    local = None if wanted.schedd else asker.local_schedd
    queued = list(_in_the_queues(wanted, pool))
    if local and local in pool.silent_schedds:
        return Meaning(wanted, [Use(local, [], [])], queued, names_schedds=True)
    uses = [*queued, *_in_the_histories(wanted, pool, queued, local, asker)]
    meant = [use for use in uses if use.schedd == local] or queued or uses
    others = [use for use in uses if all(use is not each for each in meant)]
    candidates = {use.schedd for use in uses}  # the schedds whose job the asker may have in mind
    if local:
        candidates.add(local)
    elif not queued:
        candidates.update(pool.schedds)
    return Meaning(wanted, meant, others, names_schedds=len(candidates) > 1 or bool(wanted.schedd))


def cluster_by_schedd(wanted: JobName, pool: Pool) -> dict[str, list[Job]]:
    prefix = f"{wanted.cluster}."
    clusters: dict[str, list[Job]] = {}
    for job in pool.jobs:
        if job.id.startswith(prefix) and wanted.may_be_on(job.schedd):
            clusters.setdefault(job.schedd, []).append(job)
    return clusters


def _in_the_queues(wanted: JobName, pool: Pool) -> Iterator[Use]:
    for schedd, cluster in cluster_by_schedd(wanted, pool).items():
        jobs = [job for job in cluster if wanted.covers(job.id)]
        if jobs or unmaterialized(cluster, wanted.proc):
            yield Use(schedd, cluster, jobs)


def _in_the_histories(
    wanted: JobName, pool: Pool, queued: list[Use], local: str | None, asker: Asker
) -> list[Use]:
    having = frozenset(use.schedd for use in queued)
    known = set(filter(wanted.may_be_on, pool.schedd_names))
    if local in having or (having and known <= having):
        return []
    departures = asker.look_up(Search(wanted, having, is_an_aside=bool(having)))
    # A history that names no schedd may be that of the very job in the queue.
    named = (each for each in departures if each.schedd or not having)
    return [Use(each.schedd, [], [], each) for each in named if each.schedd not in having]
