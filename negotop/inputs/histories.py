"""Gathers a job history from files or from the schedds, and adds the jobs that are in the queue."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from negotop.classad import classads
from negotop.classad.classads import Ad
from negotop.errors import NegotopError
from negotop.inputs.files import SUFFIXES, read_pieces, reading
from negotop.inputs.job_events import EventLog
from negotop.model.codes import JobChange
from negotop.past.history import JobHistory, PastJob, Run
from negotop.past.history_ads import PastJobs
from negotop.past.history_text import history_ads
from negotop.pool.state import Pool
from negotop.readable import listing, span

IN_A_SNAPSHOT = "history"
_ROTATED = re.compile(r"\.(\d{8}T\d{6}|old|\d{1,3})(\.gz|\.bz2|\.xz)?")
_OPENING = re.compile(r"\s*(?:\[|\{|\*\*\* |-- |[A-Za-z_]\w* = )")
_MOMENTS = 600  # seconds
_PIECE = 1 << 18
_TOLD_EVERY = 5000  # jobs


def in_snapshot(folder: Path) -> Path | None:
    forms = (f"{IN_A_SNAPSHOT}.{form}" for form in ("ads", "json"))
    paths = (folder / f"{form}{packed}" for form in forms for packed in ("", *SUFFIXES))
    return next(filter(Path.exists, paths), None)


def with_rotations(names: Sequence[str]) -> list[Path]:
    """A schedd renames a full history to history.20261231T031500, and begins another."""
    paths: list[Path] = []
    for path in map(Path, names):
        paths.append(path)
        with reading(path):
            beside = sorted(path.parent.iterdir())
        alike = (each for each in beside if each.name.startswith(path.name))
        paths += [each for each in alike if _ROTATED.fullmatch(each.name[len(path.name) :])]
    return list(dict.fromkeys(paths))


def is_history(path: Path) -> bool:
    """Whether a file begins as a list of ads does."""
    if not path.is_file():
        return False
    return _OPENING.match(next(read_pieces(path), "")) is not None


def date_evictions(history: JobHistory, log: EventLog | None) -> None:
    """A job's ad says only how long its evicted runs took in all. The event log has their times."""
    jobs: dict[str, list[PastJob]] = {}
    for job in history.jobs:
        if job.evicted:
            jobs.setdefault(job.id, []).append(job)
    runs: dict[str, list[Run]] = {name: [] for name in jobs}
    began: dict[str, int] = {}
    for event in (each for each in log.all_so_far() if each.job in jobs) if log else ():
        moment = int(event.moment.timestamp())
        if event.change is JobChange.STARTED:
            began[event.job] = moment
        elif event.change is not JobChange.GETTING_INPUT and event.job in began:
            runs[event.job].append(Run(began.pop(event.job), moment))
    undated = 0
    for job in (job for alike in jobs.values() for job in alike):
        last = job.left if job.start is None else job.start
        own = tuple(run for run in runs[job.id] if job.queued <= run.start and run.end <= last)
        if own and len(jobs[job.id]) == 1:
            job.evicted = own
        else:
            undated += len(job.evicted) > 1
    if undated:
        history.remarks.append(
            f"for jobs that were evicted more than once ({undated:,}), the times of the lost runs "
            "are estimates; --events dates them"
        )


class Gathering:
    def __init__(self, wanted: Iterable[str] | None, progress: Callable[[str], object]) -> None:
        """`wanted` are the job attributes that the pool's expressions read; None keeps no ads."""
        classads.load()
        self._history = JobHistory()
        self._progress = progress
        self.reader = PastJobs(wanted, self._history.left_out)

    @property
    def has_jobs(self) -> bool:
        return bool(self._history.jobs)

    @property
    def remarks(self) -> list[str]:
        return self._history.remarks

    @property
    def omissions(self) -> list[str]:
        return self._history.omissions()

    def ads_in(self, path: Path) -> Iterator[Ad]:
        return history_ads(_pieces(path), str(path), self.reader)

    def add(self, ads: Iterable[Ad]) -> None:
        self._history.add(self._counted(self.reader.of(ads)))

    def finish(self, pool: Pool | None) -> JobHistory:
        history = self._history
        if pool:
            self._add_queues(pool)
        else:
            history.remarks.append("jobs that are still in the queue are not counted; add --pool")
        history.close(has_the_queue=pool is not None)
        return history

    def _add_queues(self, pool: Pool) -> None:
        history = self._history
        with_history = {job.schedd for job in history.jobs}
        without = sorted({job.schedd for job in pool.jobs} - with_history)
        if without and "" not in with_history:
            history.remarks.append(
                f"there is no history of {listing(without)}, so only the jobs that are still in "
                "the queue there are counted"
            )
        if history.ends and history.ends > pool.now + _MOMENTS > _MOMENTS:
            history.remarks.append(
                f"the pool is {span(history.ends - pool.now)} older than the history's end, so "
                "the jobs that were in the queue at that end are missing"
            )
        for job in pool.jobs:
            while self.reader.learn(job.ad):
                pass
        history.add(self.reader.of((job.ad for job in pool.jobs), pool.now))

    def _counted(self, jobs: Iterable[PastJob]) -> Iterator[PastJob]:
        for number, job in enumerate(jobs, len(self._history.jobs) + 1):
            if number % _TOLD_EVERY == 0:
                self._progress(f"reading the history: {number:,} jobs")
            yield job


def _pieces(path: Path) -> Iterator[str]:
    for piece in read_pieces(path, _PIECE):
        if "\0" in piece[:64]:
            raise NegotopError(f"{path} is binary or UTF-16; save it as UTF-8")
        yield piece
