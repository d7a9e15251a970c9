"""The jobs that a pool has had: those in its schedds' histories, and those still in a queue."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct

from negotop.model.usage import Stint
from negotop.pool.classads import Ad
from negotop.words import count


class Run(NamedTuple):
    start: int
    end: int


class PastJob(Struct, gc=False, kw_only=True):
    """There may be millions, so like jobs share their `ad` and their strings."""

    schedd: str
    cluster: int
    proc: int
    submitter: str
    ad: Ad  # what matching reads, without the id and the times
    cores: float
    queued: int
    left: int  # when it left the queue; for one that is still there, when it was last seen
    start: int | None = None  # of the run that it ended with, or is in
    slot: str | None = None  # of that run
    lead: int | None = None  # seconds from its match to its start
    evicted: tuple[Run, ...] = ()  # the runs that it had to begin again
    is_over: bool = True  # else it is in the queue, and its run time is not known
    was_held: bool = False  # so it was not waiting all the time since `queued`

    @property
    def id(self) -> str:
        return f"{self.cluster}.{self.proc}"

    @property
    def runtime(self) -> int | None:
        return self.left - self.start if self.is_over and self.start is not None else None

    def stints(self) -> Iterator[Stint]:
        queued = None if self.was_held else self.queued
        for start, end in self.evicted:
            yield Stint(self.submitter, self.cores, queued, start, end, evicted=True)
            queued = None if self.was_held else end
        start = self.left if self.start is None else self.start
        yield Stint(self.submitter, self.cores, queued, start, self.left)


@dataclass
class History:
    jobs: list[PastJob] = field(default_factory=list)
    # It may have been cut short before the first of its jobs left the queue.
    begins: int | None = None
    ends: int | None = None
    left_out: Counter[str] = field(default_factory=Counter)  # jobs, by the reason
    remarks: list[str] = field(default_factory=list)
    _seen: dict[str, set[int]] = field(default_factory=dict, repr=False)

    def add(self, jobs: Iterable[PastJob]) -> None:
        """A job that several files have counts once."""
        for job in jobs:
            seen = self._seen.setdefault(job.schedd, set())
            key = (job.queued << 64) + (job.cluster << 32) + job.proc
            if key in seen:
                continue
            seen.add(key)
            self.jobs.append(job)
            if self.begins is None or job.left < self.begins:
                self.begins = job.left
            if self.ends is None or job.left > self.ends:
                self.ends = job.left

    def close(self) -> None:
        """No more are to come."""
        self._seen.clear()
        if self.jobs and self._is_whole():
            self.begins = min(job.queued for job in self.jobs)
        for reason, jobs in self.left_out.items():
            self.remarks.append(f"left out of the history: {count(jobs, 'job')} {reason}")

    def _is_whole(self) -> bool:
        """Whether it goes back to a schedd's very first cluster, with none lost since."""
        first = min(self.jobs, key=attrgetter("left"))
        earlier = (job.cluster for job in self.jobs if job.schedd == first.schedd)
        return len({each for each in earlier if each <= first.cluster}) == first.cluster

    def stints(self) -> Iterator[Stint]:
        return (stint for job in self.jobs for stint in job.stints())

    def between(self, since: float, until: float) -> "History":
        """With only the jobs that were in the queue at some time in that period."""
        jobs = [job for job in self.jobs if job.left >= since and job.queued <= until]
        return replace(self, jobs=jobs or self.jobs)

    def covered(self, since: float, until: float) -> float:
        if self.begins is None or self.ends is None or until <= since:
            return 0.0
        return max(0, min(until, self.ends) - max(since, self.begins)) / (until - since)
