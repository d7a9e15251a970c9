"""A scenario's machines that fail every job, and the runs by which that can be found out."""

from collections.abc import Mapping
from math import inf

from msgspec.structs import replace

from negotop.classad.classads import number
from negotop.engine.stop_reasons import JobKey, key_of
from negotop.model.runs import Bookmark, Ending, JobKind, NewRuns, PastJob, Run, Setbacks, Stage
from negotop.pool.jobs import Job, cores_of
from negotop.pool.slot_ads import machine_in
from negotop.sim.workload import RUNTIME, SCHEDD

_FAILS_AFTER = 10  # seconds
_FAILURE = 1  # the exit code


class Breakdowns:
    def __init__(self, broken_from: Mapping[str, float]) -> None:
        self._broken_from = broken_from  # by machine
        self._unfinished: dict[JobKey, PastJob] = {}
        self._news: list[PastJob] = []

    def begin(self, job: Job, slot: str, now: int) -> float:
        """Returns how long the job will run there."""
        past = self._unfinished.get(key_of(job)) or _queued(job)
        setbacks = past.setbacks and replace(past.setbacks, tries=past.tries + 1)
        past = replace(past, stage=Stage.RUNNING, start=now, left=now, slot=slot, setbacks=setbacks)
        self._note(job, past)
        return _FAILS_AFTER if self._is_doomed(past) else number(job.ad, RUNTIME)

    def end(self, job: Job, now: int, evicted: bool) -> None:
        past = replace(self._unfinished.pop(key_of(job)), left=now)
        if evicted:
            self._note(job, _evicted(past))
        else:
            code = _FAILURE if self._is_doomed(past) else 0
            self._news.append(replace(past, stage=Stage.FINISHED, exit_code=code))

    def take_news(self, now: int) -> NewRuns:
        """What the schedd would tell of its jobs, since it was last asked."""
        jobs, self._news = self._news, []
        return NewRuns(schedd=SCHEDD, jobs=jobs, covers=[], bookmark=Bookmark(asked=now))

    def _note(self, job: Job, past: PastJob) -> None:
        self._unfinished[key_of(job)] = past
        self._news.append(past)

    def _is_doomed(self, past: PastJob) -> bool:
        assert past.slot and past.start is not None
        return past.start >= self._broken_from.get(machine_in(past.slot), inf)


def _queued(job: Job) -> PastJob:
    cores = cores_of(job)
    kind = JobKind(schedd=SCHEDD, submitter=job.submitter, ad={}, cores=round(cores), weight=cores)
    cluster, proc, queued = (int(number(job.ad, name)) for name in ("clusterid", "procid", "qdate"))
    return PastJob(kind, cluster, proc, queued, queued, queued, Stage.IDLE)


def _evicted(past: PastJob) -> PastJob:
    assert past.start is not None
    run = Run(past.tries, past.start, past.left, Ending.EVICTED, is_dated=True, slot=past.slot)
    setbacks = Setbacks(tries=past.tries, runs=(*past.earlier_runs, run))
    return replace(past, stage=Stage.IDLE, start=None, slot=None, setbacks=setbacks)
