"""The columns of the list of jobs."""

from collections.abc import Sequence

from negotop.model.tickets import JobSet
from negotop.readable import count, size, span, user, waiting
from negotop.widgets.canvas import Ink
from negotop.widgets.submitter_columns import inked
from negotop.widgets.table import Column


def _cluster(jobs: JobSet) -> str:
    return f"DAG {jobs.cluster}" if jobs.is_a_dag else jobs.cluster or ""


def _request(jobs: JobSet) -> str:
    request = jobs.request
    if not request:
        return ""
    parts = [count(request.cores, "core")]
    parts += [count(request.gpus, "GPU")] if request.gpus else []
    parts += [size(request.memory)] if request.memory else []
    return ", ".join(parts)


def _longest(jobs: JobSet) -> str:
    return "" if jobs.longest is None else span(jobs.longest)


def _in_order(job: str | None) -> tuple[tuple[int, str], ...] | None:
    return tuple((len(part), part) for part in job.split(".")) if job else None


_CLUSTER: Column[JobSet] = Column(
    "cluster", 8, _cluster, lambda each: _in_order(each.cluster), grow=4
)
_OWNER: Column[JobSet] = Column(
    "of", 8, lambda each: user(each.submitter), lambda each: each.submitter, grow=10
)
_JOBS: Column[JobSet] = Column(
    "jobs", 7, lambda each: waiting(each.jobs, each.is_exact), lambda each: each.jobs, right=True
)
_WHY: Column[JobSet] = Column(
    "why", 17, lambda each: inked(each.cause), lambda each: each.cause.label, grow=4
)
_FIRST: Column[JobSet] = Column(
    "first", 9, lambda each: each.job or "", lambda each: _in_order(each.job), grow=4, spare=2
)
_LONGEST: Column[JobSet] = Column(
    "longest", 7, _longest, lambda each: each.longest, right=True, spare=1
)
_REQUEST: Column[JobSet] = Column(
    "first asks for", 16, _request, lambda each: each.request and each.request.cores, grow=10
)
_SCHEDD: Column[JobSet] = Column(
    "schedd", 12, lambda each: Ink(each.schedd or "", "dim"), lambda each: each.schedd, False, 20, 3
)


def job_columns(sets: Sequence[JobSet]) -> list[Column[JobSet]]:
    owner = [_OWNER] if len({each.submitter for each in sets}) > 1 else []
    schedd = [_SCHEDD] if len({each.schedd for each in sets if each.schedd}) > 1 else []
    if not sets or any(each.cluster for each in sets):
        return [_CLUSTER, *owner, _JOBS, _WHY, _FIRST, _LONGEST, _REQUEST, *schedd]
    return [_OWNER, _JOBS, _WHY, _FIRST, _SCHEDD]
