"""The jobs that a pool has had: those in its schedds' histories, and those still in a queue."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, reduce
from operator import attrgetter
from typing import TYPE_CHECKING

from negotop.model.runs import JobKind, PastJob
from negotop.model.usage import Period, Stint
from negotop.past.coverage import Coverage, common, gaps_in, joined, seconds_in
from negotop.past.stints import stints_of
from negotop.readable import listing, stamp

if TYPE_CHECKING:
    from negotop.past.job_table import JobTable

_SHORT_HOLE = 600  # seconds; leaving out the other jobs of so short a time would lose more
_WORTH_NAMING = 0.01  # of a period
_MOMENT = 60  # seconds


@dataclass(frozen=True)
class JobHistory:
    jobs: list[PastJob]
    coverage: Coverage
    remarks: list[str]
    folded: "JobTable | None" = None  # more jobs, each with no setbacks, that can only be added up

    @cached_property
    def kinds(self) -> list[JobKind]:
        kinds = list(map(attrgetter("kind"), self.jobs))
        kinds += self.folded.kinds if self.folded else ()
        return list(dict(zip(map(id, kinds), kinds, strict=True)).values())

    @cached_property
    def by_submitter(self) -> dict[str, list[PastJob]]:
        jobs: defaultdict[str, list[PastJob]] = defaultdict(list)
        for job in self.jobs:
            jobs[job.kind.submitter].append(job)
        return dict(jobs)

    @cached_property
    def first_queued(self) -> int:
        """For one that has jobs."""
        return min([job.queued for job in self.jobs])

    @cached_property
    def extent(self) -> Period | None:
        """From the first time that any schedd covers to the last."""
        periods = joined(each for own in self.coverage.values() for each in own)
        return (periods[0][0], periods[-1][1]) if periods else None

    @cached_property
    def whole_times(self) -> list[Period]:
        """Those that every schedd covers."""
        return reduce(common, self.coverage.values(), [self.extent] if self.extent else [])

    @property
    def known(self) -> list[Period]:
        """The times that figures are of."""
        return joined(self.whole_times, _SHORT_HOLE)

    @property
    def begins(self) -> int | None:
        return int(self.whole_times[0][0]) if self.whole_times else None

    @property
    def ends(self) -> int | None:
        return int(self.extent[1]) if self.extent else None

    def covered(self, since: float, until: float) -> float:
        seconds = seconds_in(common(self.whole_times, [(since, until)]))
        return seconds / (until - since) if until > since else 0.0

    def shortfalls(self, since: float, until: float) -> Iterator[str]:
        """Names each schedd that has a hole in that time, or covers less of it than another."""
        for first, last in common([self.extent] if self.extent else [], [(since, until)]):
            for schedd, own in sorted(self.coverage.items()):
                gaps = gaps_in(own, first, last)
                has_a_hole = any(own[0][1] <= gap[0] and gap[1] <= own[-1][0] for gap in gaps)
                if has_a_hole or seconds_in(gaps) > max(_MOMENT, _WORTH_NAMING * (last - first)):
                    times = listing(list(map(_from_to, gaps)))
                    yield f"the history of {schedd or 'a schedd'} lacks the jobs that ended {times}"

    def stints(self) -> Iterator[Stint]:
        return (stint for job in self.jobs for stint in stints_of(job))

    def between(self, since: float, until: float) -> "JobHistory":
        """With only the jobs that were in the queue at some time in that period."""
        jobs = [job for job in self.jobs if job.left >= since and job.queued <= until]
        return replace(self, jobs=jobs or self.jobs)

    def shows_arrivals_since(self, earliest: int) -> int:
        """Of the jobs that came before a history was cut short, it has only the slow ones."""
        first = self.begins or min((job.queued for job in self.jobs), default=earliest)
        return max(earliest, first)


def _from_to(period: Period) -> str:
    since, until = (stamp(datetime.fromtimestamp(each)) for each in period)
    return f"from {since} to {until}"
