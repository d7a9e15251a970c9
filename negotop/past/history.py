"""The jobs that a pool has had: those in its schedds' histories, and those still in a queue."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct

from negotop.classad.classads import Ad
from negotop.model.usage import Period, Stint
from negotop.pool.jobs import is_from_a_factory
from negotop.pool.priorities import rebuilt
from negotop.readable import count, stamp

_FEW = 2  # jobs, or thousandths of them, may leave the queue between two questions
_SHORTEST_HOLE = 1800  # seconds
_LONG = 30  # times the usual gap between the ends of jobs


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
    weight: float  # of the slot that it had
    queued: int
    left: int  # when it left the queue; for one that is still there, when it was last seen
    start: int | None = None  # of the run that it ended with, or is in
    slot: str | None = None  # of that run
    lead: int | None = None  # seconds from its match to its start
    evicted: tuple[Run, ...] = ()  # the runs that it had to begin again
    completed: int = 0  # how many of those ended well, as with on_exit_remove
    is_over: bool = True  # else it is in the queue, and its run time is not known
    was_held: bool = False  # so it was not waiting all the time since `queued`

    @property
    def id(self) -> str:
        return f"{self.cluster}.{self.proc}"

    @property
    def runtime(self) -> int | None:
        if not self.is_over or self.start is None:
            return None
        repeated = sum(end - start for start, end in self.evicted[: self.completed])
        return self.left - self.start + repeated

    def stints(self) -> Iterator[Stint]:
        queued = None if self.was_held else self.queued
        for place, (start, end) in enumerate(self.evicted):
            yield Stint(self.submitter, self.cores, queued, start, end, place >= self.completed)
            queued = None if self.was_held else end
        start = self.left if self.start is None else self.start
        yield Stint(self.submitter, self.cores, queued, start, self.left)


@dataclass
class JobHistory:
    jobs: list[PastJob] = field(default_factory=list)
    # It may have been cut short before the first of its jobs left the queue.
    begins: int | None = None
    ends: int | None = None
    hole: Period | None = None  # in which jobs that are missing must have ended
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

    def close(self, has_the_queue: bool) -> None:
        """No more are to come."""
        self._seen.clear()
        if self.jobs and self._is_whole():
            self.begins = min(job.queued for job in self.jobs)
        if self.jobs and has_the_queue:
            self._look_for_a_hole()
        self.remarks += self.omissions()

    def omissions(self) -> list[str]:
        return [
            f"left out of the history: {count(jobs, 'job')} {reason}"
            for reason, jobs in self.left_out.items()
        ]

    def _look_for_a_hole(self) -> None:
        """The jobs of a cluster are numbered from 0, so a gap shows that some are missing."""
        assert self.begins
        present: Counter[tuple[str, int]] = Counter()
        highest: dict[tuple[str, int], int] = {}
        earlier = set()
        for job in self.jobs:
            key = (job.schedd, job.cluster)
            present[key] += 1
            highest[key] = max(job.proc, highest.get(key, 0))
            if job.queued < self.begins or is_from_a_factory(job.ad):
                earlier.add(key)
        missing = sum(max(0, highest[key] + 1 - present[key]) for key in highest.keys() - earlier)
        missing -= self.left_out.total()
        if missing <= max(_FEW, len(self.jobs) * _FEW / 1000):
            return
        remark = f"at least {missing:,} jobs are in neither the history nor the queue"
        ends = sorted(job.left for job in self.jobs)
        first, last = max(pairwise(ends), key=lambda pair: pair[1] - pair[0], default=(0, 0))
        if last - first > max(_SHORTEST_HOLE, _LONG * (ends[-1] - ends[0]) / len(ends)):
            self.hole = (first, last)
            times = (stamp(datetime.fromtimestamp(each)) for each in self.hole)
            remark += f", and none ends from {' to '.join(times)}, as when a rotation is missing"
        self.remarks.append(f"{remark}; so some figures are too low")

    def _is_whole(self) -> bool:
        """Whether it goes back to a schedd's very first cluster, with none lost since."""
        first = min(self.jobs, key=attrgetter("left"))
        earlier = (job.cluster for job in self.jobs if job.schedd == first.schedd)
        return len({each for each in earlier if each <= first.cluster}) == first.cluster

    def stints(self) -> Iterator[Stint]:
        return (stint for job in self.jobs for stint in job.stints())

    def between(self, since: float, until: float) -> "JobHistory":
        """With only the jobs that were in the queue at some time in that period."""
        jobs = [job for job in self.jobs if job.left >= since and job.queued <= until]
        return replace(self, jobs=jobs or self.jobs)

    @property
    def known(self) -> list[Period]:
        """The times for which it has every job."""
        if self.begins is None or self.ends is None:
            return []
        if not self.hole:
            return [(self.begins, self.ends)]
        return [(self.begins, self.hole[0]), (self.hole[1], self.ends)]

    def shows_arrivals_since(self, earliest: int) -> int:
        """Of the jobs that came before a history was cut short, it has only the slow ones."""
        has_any = self.begins != self.ends
        first = self.begins if has_any else min((job.queued for job in self.jobs), default=None)
        return max(earliest, first or earliest)

    def covered(self, since: float, until: float) -> float:
        seconds = sum(max(0, min(until, last) - max(since, first)) for first, last in self.known)
        return seconds / (until - since) if until > since else 0.0

    def weights(self) -> dict[str, float]:
        """By submitter: what the accountant charged for each core that it used."""
        weights: defaultdict[str, float] = defaultdict(float)
        cores: defaultdict[str, float] = defaultdict(float)
        for job in self.jobs:
            if job.start is not None and job.left > job.start:
                weights[job.submitter] += job.weight * (job.left - job.start)
                cores[job.submitter] += job.cores * (job.left - job.start)
        return {name: weight / cores[name] for name, weight in weights.items() if weight}

    def priorities(self, moment: float, half_life: float) -> dict[str, float]:
        """The real ones at that moment."""
        weights = self.weights()
        charged = (
            each._replace(cores=each.cores * weights.get(each.submitter, 1))
            for each in self.stints()
            if each.start < moment
        )
        return rebuilt(charged, moment, half_life)
