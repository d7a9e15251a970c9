"""When some chosen jobs of a run first start, and when they end."""

from collections.abc import Hashable, Iterable, Set
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter

from negotop.classad.classads import number
from negotop.engine.stop_reasons import JobKey, key_of
from negotop.pool.jobs import Job
from negotop.sim.workload import RUNTIME

_NEEDS = ("requestcpus", "requestmemory", "requestgpus", "requirements", "concurrencylimits")


@dataclass
class Watchlist:
    to_start: Set[JobKey] = frozenset()
    to_end: Set[JobKey] = frozenset()
    starts: dict[JobKey, float] = field(default_factory=dict)
    ends: dict[JobKey, float] = field(default_factory=dict)
    _kinds_started: set[Hashable] = field(default_factory=set)

    def __contains__(self, job: Job) -> bool:
        return key_of(job) in self.to_start or key_of(job) in self.to_end

    def may_have_any(self, jobs: Iterable[Job]) -> bool:
        """By their ids alone, which is quick."""
        return not self._ids.isdisjoint(map(attrgetter("id"), jobs))

    @cached_property
    def _ids(self) -> set[str]:
        return {job_id for _, job_id in self.to_start | self.to_end}

    @property
    def is_settled(self) -> bool:
        return (len(self.starts), len(self.ends)) == (len(self.to_start), len(self.to_end))

    def note_start(self, job: Job, moment: float) -> None:
        if self.to_start:
            self._kinds_started.add(_kind_of(job))
        if key_of(job) in self.to_start:
            self.starts.setdefault(key_of(job), moment)

    def note_end(self, job: Job, moment: float) -> None:
        if key_of(job) in self.to_end:
            self.ends[key_of(job)] = moment

    def expect(self, job: Job, start: float) -> None:
        """Takes it to start then, and to run undisturbed."""
        self.note_start(job, start)
        self.note_end(job, start + number(job.ad, RUNTIME))

    def saw_the_like_start(self, job: Job) -> bool:
        return _kind_of(job) in self._kinds_started


def _kind_of(job: Job) -> Hashable:
    return job.submitter, job.nodes, *map(job.ad.get, _NEEDS)
