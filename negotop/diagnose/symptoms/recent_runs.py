"""The jobs that have run lately, as the schedds tell of them."""

from collections.abc import Iterable
from itertools import chain

from negotop.model.observed import Match
from negotop.model.runs import RECENT, Ending, NewRuns, PastJob, Stage
from negotop.past.merging import merged

_LONGEST_RUN = 6 * RECENT  # a job that has run for longer says no more of its machine
_MOST_JOBS = 50_000  # of one schedd


class RecentRuns:
    def __init__(self) -> None:
        self.version = 0  # goes up with any news
        self.asked: dict[str, int] = {}  # when each schedd last was
        self._jobs: dict[str, dict[int, PastJob]] = {}  # by schedd and serial

    @property
    def jobs(self) -> Iterable[PastJob]:
        return chain.from_iterable(own.values() for own in self._jobs.values())

    def add(self, news: NewRuns) -> None:
        assert news.bookmark
        now = self.asked[news.schedd] = news.bookmark.asked
        jobs = self._jobs.get(news.schedd, {})
        for job in news.jobs:
            if job.kind.takes_a_slot and _is_recent(job, now):
                earlier = jobs.pop(job.serial, None)
                jobs[job.serial] = merged(earlier, job) if earlier else job
        recent = [(serial, job) for serial, job in jobs.items() if _is_recent(job, now)]
        self._jobs[news.schedd] = dict(recent[-_MOST_JOBS:])
        self.version += 1

    def rerun(self, matches: Iterable[Match], since: float) -> dict[str, tuple[str, ...]]:
        """By submitter: the matched jobs whose program has run since then."""
        matched = {(match.submitter, match.job) for match in matches}
        rerun: dict[str, tuple[str, ...]] = {}
        for job in self.jobs if matched else ():
            if job.left >= since and (job.submitter, job.id) in matched and _has_run(job, since):
                rerun[job.submitter] = (*rerun.get(job.submitter, ()), job.id)
        return rerun


def _is_recent(job: PastJob, now: int) -> bool:
    return job.left >= now - (_LONGEST_RUN if job.stage is Stage.RUNNING else RECENT)


def _has_run(job: PastJob, since: float) -> bool:
    real = (run for run in job.earlier_runs if run.ending is not Ending.NOT_STARTED)
    return (job.is_over and job.start is not None) or any(run.end >= since for run in real)
