"""Jobs by cluster and cause, for the dashboard's list."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from negotop.classad.classads import number, optional_number
from negotop.model.causes import Cause
from negotop.model.codes import LEVELS, Level
from negotop.model.concluded import Explained
from negotop.model.names import cluster_of
from negotop.model.observed import Waiting
from negotop.model.tickets import JobSet, Request
from negotop.pool.jobs import Job, cores_of, offer_order, status_since, time_since
from negotop.pool.state import Pool
from negotop.words.answers.from_pool import PoolAnswers


def sets_in_the_pool(
    answers: PoolAnswers,
    clusters: Iterable[list[Job]],
    unseen: Mapping[str, int],
    is_wanted: Callable[[Job], bool] = lambda _: True,
) -> list[JobSet]:
    """`clusters` are as they were submitted. By submitter, `unseen` more wait that have no ad."""
    sets = [each for jobs in clusters for each in _sets_of(answers, jobs, is_wanted)]
    sets += (
        JobSet(submitter=name, schedd=None, cause=Cause.UNKNOWN, jobs=jobs, name=name)
        for name, jobs in unseen.items()
    )
    return sorted(sets, key=_urgency)


def _sets_of(
    answers: PoolAnswers, jobs: list[Job], is_wanted: Callable[[Job], bool]
) -> Iterator[JobSet]:
    """A DAGMan runs all the while, so beside its nodes it is not counted as a running job."""
    dagmen = {job.ad["dagmanjobid"] for job in jobs[1:] if "dagmanjobid" in job.ad}
    cluster = cluster_of(jobs[0].id)
    is_a_dag = cluster in dagmen or "dag_nodestotal" in jobs[0].ad
    alike: dict[tuple[str, Cause], list[Job]] = {}
    for job in filter(is_wanted, jobs):
        cause = answers.cause_of(job)
        if cause is not Cause.RUNNING or cluster_of(job.id) not in dagmen:
            alike.setdefault((job.submitter, cause), []).append(job)
    for (_, cause), own in alike.items():
        yield _set_of(own, cause, cluster, is_a_dag, answers.gates.analyst.pool)


def _set_of(jobs: list[Job], cause: Cause, cluster: str, is_a_dag: bool, pool: Pool) -> JobSet:
    first = min(jobs, key=offer_order)
    schedd = f"{first.schedd}#" if len(pool.schedd_names) > 1 else ""
    oldest = min(filter(None, map(status_since, jobs)), default=0)
    return JobSet(
        submitter=first.submitter,
        schedd=first.schedd,
        cause=cause,
        jobs=len(jobs),
        job=first.id,
        name=schedd + first.id,
        cluster=cluster,
        cluster_name=schedd + cluster,
        is_a_dag=is_a_dag,
        request=Request(
            cores=cores_of(first),
            memory=optional_number(first.ad, "requestmemory"),
            gpus=number(first.ad, "requestgpus"),
        ),
        longest=time_since(oldest, pool.now),
    )


def sets_in_the_cycle(explained: Explained, records: Iterable[Waiting]) -> list[JobSet]:
    return sorted(_sets_of_records(explained, records), key=_urgency)


def _sets_of_records(explained: Explained, records: Iterable[Waiting]) -> Iterator[JobSet]:
    rejected = {(each.submitter, each.job) for each in explained.cycle.rejections}
    counted = {each.name for each in explained.submitters if each.waiting_exact}
    for record in records:
        is_in_the_log = (record.submitter, record.job) in rejected
        yield JobSet(
            submitter=record.submitter,
            schedd=record.schedd,
            cause=record.cause,
            jobs=record.jobs,
            is_exact=record.submitter in counted,
            job=record.job,
            name=record.job if record.job and is_in_the_log else record.submitter,
        )


def _urgency(jobs: JobSet) -> tuple[int, bool, bool, int]:
    """Those in trouble first, and last those that are about to run, and that do."""
    level = Level.WARNING if jobs.cause is Cause.HELD else jobs.cause.level
    return LEVELS.index(level), not jobs.wants_a_match, jobs.cause is Cause.NEXT_CYCLE, -jobs.jobs
