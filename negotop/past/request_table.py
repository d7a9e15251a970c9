"""A history's runs and waits as columns, with what each job asked for and what it used."""

from collections.abc import Iterator, Mapping, Sequence
from math import inf, nan
from typing import NamedTuple

import numpy as np

from negotop.model.runs import PastJob
from negotop.model.usage import Period
from negotop.past.job_table import Array
from negotop.past.stints import stints_of

_SHORTEST = 60  # seconds of a run whose CPU time counts, since that is cut to whole seconds


class RunTable(NamedTuple):
    """Memory is in MB. What is not known is not a number."""

    start: Array
    end: Array
    owner: Array  # the submitter's number
    slot: Array  # a place among the slots' names
    cores: Array
    gpus: Array
    memory: Array
    memory_used: Array
    cores_used: Array  # this and the next are known only of a job's last run
    gpus_used: Array

    def seconds_in(self, periods: Sequence[Period]) -> Array:
        seconds = np.zeros(len(self.start))
        for since, until in periods:
            seconds += self.end.clip(since, until) - self.start.clip(since, until)
        return seconds


class WaitTable(NamedTuple):
    since: Array
    until: Array
    cores: Array
    memory: Array  # infinite if it is unknown, or the job needs a GPU as well


def run_table(jobs: Sequence[PastJob], owners: Mapping[str, int]) -> tuple[RunTable, list[str]]:
    """With the names of the slots. One that is not known is called ""."""
    slots: dict[str, int] = {}
    rows = (row for job in jobs for row in _runs(job, owners[job.kind.submitter], slots))
    table = RunTable(*_columns(rows, len(RunTable._fields)))
    return table._replace(owner=table.owner.astype(int), slot=table.slot.astype(int)), list(slots)


def wait_table(jobs: Sequence[PastJob]) -> WaitTable:
    rows = (
        (*wait, job.kind.cores, job.memory if job.memory and not job.kind.gpus else inf)
        for job in jobs
        for wait in _waits(job)
    )
    return WaitTable(*_columns(rows, len(WaitTable._fields)))


def _columns(rows: Iterator[tuple[float, ...]], width: int) -> Array:
    return np.fromiter(rows, np.dtype((float, width))).T.copy()


def _runs(job: PastJob, owner: int, slots: dict[str, int]) -> Iterator[tuple[float, ...]]:
    asked = (job.kind.cores, job.kind.gpus, job.memory or nan)
    for run in job.earlier_runs:
        slot = slots.setdefault(run.slot or "", len(slots))
        yield run.start, run.end, owner, slot, *asked, job.memory_used or nan, nan, nan
    if job.start is not None:
        slot = slots.setdefault(job.slot or "", len(slots))
        yield job.start, job.left, owner, slot, *asked, *_use(job, job.left - job.start)


def _use(job: PastJob, seconds: int) -> tuple[float, float, float]:
    """The queue's CPU time of a running job may be a quarter of an hour old, so it is not used."""
    cores = nan
    if job.cpu_used is not None and job.is_over and seconds >= _SHORTEST:
        cores = job.cpu_used / seconds
    gpus = nan if job.gpus_used is None else job.gpus_used
    return job.memory_used or nan, cores, gpus


def _waits(job: PastJob) -> list[Period]:
    if not job.setbacks:
        return [(job.queued, job.start or job.left)]
    return [(each.queued, each.start) for each in stints_of(job) if each.queued is not None]
