"""Makes one history of the jobs from files, schedds, recordings and the queue."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, compress, islice
from math import inf
from operator import attrgetter

import numpy as np

from negotop.model.runs import JobKind, NewRuns, PastJob, Stage
from negotop.model.usage import Period
from negotop.past import clusters, coverage
from negotop.past.coverage import EVER, Coverage
from negotop.past.flocking import AT_HOME, Guests, guests_of
from negotop.past.history import JobHistory
from negotop.past.history_ads import PastJobs
from negotop.past.job_table import AT_ONCE, Array, JobTable
from negotop.past.merging import merged
from negotop.past.missing_jobs import is_whole, missing_from
from negotop.pool.jobs import is_from_a_factory
from negotop.pool.state import Pool
from negotop.readable import count, listing, span

_MOMENTS = 600  # seconds
_FINAL = (Stage.FINISHED, Stage.REMOVED)
_ELSEWHERE = "that flocked to another pool"
_OF_A_GUEST = "of a schedd that flocks here, which did not run here"


class Gathering:
    def __init__(self, wanted: Iterable[str] | None, folds: bool = False) -> None:
        """`wanted` are the job attributes that the pool's expressions read; None keeps no ads.

        If it `folds`, most jobs are kept only as rows of a table, which is enough to add them up.
        """
        self.wanted = None if wanted is None else set(wanted)
        self.remarks: list[str] = []
        self.left_out: Counter[str] = Counter()  # jobs, by the reason
        self.reader = PastJobs(self.wanted, self.left_out)
        self.has_the_queue = False
        self.samples: dict[int, PastJob] = {}  # the last of each kind, by the kind's identity
        self._folds = folds
        self._folded: list[JobTable] = []
        self._latest = 0
        self._guests: Guests = {}
        self._jobs: defaultdict[str, dict[int, PastJob]] = defaultdict(dict)  # by schedd and serial
        self._periods: defaultdict[str, list[Period]] = defaultdict(list)
        self._from_files: set[str] = set()  # the schedds whose periods have no known end

    @property
    def jobs(self) -> Iterable[PastJob]:
        """Those that are not folded."""
        return chain.from_iterable(own.values() for own in self._jobs.values())

    @property
    def has_jobs(self) -> bool:
        return any(job.kind.takes_a_slot for job in self.samples.values())

    @property
    def omissions(self) -> list[str]:
        return [
            f"left out of the history: {count(jobs, 'job')} {reason}"
            for reason, jobs in self.left_out.items()
        ]

    def add(self, jobs: Iterable[PastJob]) -> None:
        """A job that is there already counts once."""
        for some in _in_batches(jobs):
            self._add_batch(some)

    def _add_batch(self, jobs: list[PastJob]) -> JobTable:
        table = JobTable.of(jobs)
        self._latest = max(self._latest, int(table.left.max()))
        self.samples |= {id(jobs[each].kind): jobs[each] for each in table.last_of_each_kind()}
        self._keep(self._fold(jobs, table) if self._folds else jobs)
        return table

    def _fold(self, jobs: list[PastJob], table: JobTable) -> Iterable[PastJob]:
        """Returns the jobs of which more may be learnt: from a later ad, or from their cluster."""
        is_open = np.array([bool(job.setbacks) or job.stage not in _FINAL for job in jobs])
        is_open |= table.by_kind(lambda kind: is_from_a_factory(kind.ad), bool)
        self._folded.append(table.where(~is_open))
        return compress(jobs, is_open.tolist())

    def _keep(self, jobs: Iterable[PastJob]) -> None:
        by_schedd = self._jobs
        for job in jobs:
            own, serial = by_schedd[job.kind.schedd], job.serial
            earlier = own.setdefault(serial, job)
            if earlier is not job:
                own[serial] = merged(earlier, job)

    def add_file(self, jobs: Iterable[PastJob]) -> None:
        """In the order of the file. It is taken to go on until the last job of any file."""
        ends: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))
        on_time: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))
        for some in _in_batches(jobs):
            for schedd, own in self._add_batch(some).by_schedd().items():
                may_be_late = own.by_kind(attrgetter("may_leave_late"), bool)
                ends[schedd].frombytes(own.left.tobytes())
                on_time[schedd].frombytes(own.left[~may_be_late].tobytes())
        for schedd in ends:
            self.cover(schedd, (coverage.beginning_of(on_time[schedd], ends[schedd]), inf))
            self._from_files.add(schedd)

    def add_news(self, news: NewRuns) -> None:
        self.add(news.jobs)
        for period in news.covers:
            self.cover(news.schedd, period)

    def cover(self, schedd: str, period: Period) -> None:
        """Say that no job of that schedd which ended then is missing."""
        self._periods[schedd].append(period)

    def add_pool(self, pool: Pool) -> None:
        ended = self._latest
        if ended > pool.now + _MOMENTS > _MOMENTS:
            self.remarks.append(
                f"the pool is {span(ended - pool.now)} older than the history's end, so "
                "the jobs that were in the queue at that end are missing"
            )
        self.add(self.reader.of((job.ad for job in pool.jobs), pool.now))
        self.note_the_queue(guests_of(pool, chain(self.samples.values(), self.jobs)))

    def note_the_queue(self, guests: Guests) -> None:
        """Say that the jobs in the queues have been added."""
        self.has_the_queue = True
        self._guests = guests

    def carry_on(self, schedd: str, seen_since: float, until: int) -> None:
        """Jobs seen in its queue since then are still there, unless they are known to be over."""
        for job in self._jobs[schedd].values():
            if seen_since <= job.left < until and not job.is_over:
                job.left = until

    def finish(self) -> JobHistory:
        """No more are to come."""
        folded = JobTable.joined(self._folded).distinct()
        jobs = list(self.jobs)
        self._jobs.clear()
        self._folded.clear()
        table = JobTable.of(jobs)
        is_new = ~table.is_in(folded)
        every = JobTable.joined([folded, table.where(is_new)])
        unreadable = self.left_out.total()
        self._count_strangers(every)
        here = every.where(self._ran_here(every))
        schedds = {kind.schedd for kind in here.kinds}
        covered = {
            schedd: self._covered_by(schedd, own, unreadable)
            for schedd, own in every.by_schedd().items()
            if schedd in schedds and schedd in self._periods
        }
        self._remark_on_the_queue(sorted(schedds - covered.keys()))
        history = JobHistory(
            jobs=list(compress(jobs, (is_new & self._ran_here(table)).tolist())),
            coverage=self._cut_to_fit(covered, here),
            remarks=[*self.remarks, *self.omissions],
            folded=folded.where(self._ran_here(folded)) or None,
        )
        _date_by_clusters(history)
        return history

    def _why_not_here(self, kind: JobKind) -> str | None:
        as_a_guest = self._guests.get(kind.schedd)
        if as_a_guest is None:
            return None if kind.pool == AT_HOME else _ELSEWHERE
        return None if kind.pool in as_a_guest else _OF_A_GUEST

    def _ran_here(self, jobs: JobTable) -> Array:
        return jobs.by_kind(lambda kind: kind.takes_a_slot and not self._why_not_here(kind), bool)

    def _count_strangers(self, jobs: JobTable) -> None:
        on_slots = jobs.where(jobs.by_kind(attrgetter("takes_a_slot"), bool))
        if any(map(self._why_not_here, on_slots.kinds)):
            self.left_out.update(filter(None, on_slots.by_kind(self._why_not_here, object)))

    def _covered_by(self, schedd: str, jobs: JobTable, unreadable: int) -> list[Period]:
        periods = coverage.joined(self._periods[schedd])
        if is_whole(jobs):
            periods[0] = (EVER, periods[0][1])
        if schedd not in self._from_files or not self.has_the_queue:
            return periods
        missing = missing_from(jobs, periods[0][0], unreadable)
        if not missing:
            return periods
        whose = f" of {schedd}" if schedd else ""
        why = ", as when a rotation is missing" if missing.hole else ""
        self.remarks.append(
            f"at least {missing.jobs:,} jobs{whose} are in neither the history nor the queue{why}; "
            "so some figures are too low"
        )
        around = coverage.gaps_in([missing.hole] if missing.hole else [], EVER, inf)
        return coverage.common(periods, around)

    def _cut_to_fit(self, covered: Coverage, jobs: JobTable) -> Coverage:
        """A schedd that was asked covers up to then. A file does not say when it was saved."""
        if not jobs:
            return {}
        ends = [until for periods in covered.values() for _, until in periods if until < inf]
        first = int(jobs.queued.min())
        last = max(ends) if ends and not self._from_files else int(jobs.left.max())
        return {
            schedd: [
                (since, min(until, last)) for since, until in coverage.common(own, [(first, inf)])
            ]
            for schedd, own in covered.items()
        }

    def _remark_on_the_queue(self, without_a_history: list[str]) -> None:
        if not self.has_the_queue:
            self.remarks.append("jobs that are still in the queue are not counted; add --pool")
        elif without_a_history and "" not in self._periods:
            self.remarks.append(
                f"there is no history of {listing(without_a_history)}, so only the jobs that are "
                "still in the queue there are counted"
            )


def _in_batches(jobs: Iterable[PastJob]) -> Iterator[list[PastJob]]:
    jobs = iter(jobs)
    while some := list(islice(jobs, AT_ONCE)):
        yield some


def _date_by_clusters(history: JobHistory) -> None:
    if any(is_from_a_factory(kind.ad) for kind in history.kinds):
        made = (job for job in history.jobs if is_from_a_factory(job.kind.ad))
        for cluster in clusters.by_cluster(made):
            clusters.date_the_making(cluster)
    with_setbacks = filter(attrgetter("setbacks"), history.jobs)
    for cluster in clusters.by_cluster(filter(clusters.was_submitted_on_hold, with_setbacks)):
        clusters.date_the_release(cluster)
