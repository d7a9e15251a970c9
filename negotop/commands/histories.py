"""Finds the job history that the command line means, for every command."""

import re
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from negotop.classad.classads import Ad
from negotop.commands.garbage import uncollected
from negotop.commands.periods import period
from negotop.commands.pools import Pools
from negotop.errors import NegotopError
from negotop.inputs.histories import gather_files, in_snapshot, jobs_in, with_rotations
from negotop.inputs.history_search import jobs_near
from negotop.inputs.pools.allowlist import is_private
from negotop.inputs.pools.directory import Patience
from negotop.inputs.pools.past import WEEK, ask_each_schedd, gather_from_schedds
from negotop.inputs.pools.wanted import read_of_jobs
from negotop.model.forecast import Hindsight
from negotop.model.runs import PastJob
from negotop.output.progress import Progress, complain
from negotop.past.history import JobHistory
from negotop.past.history_ads import PastJobs
from negotop.pipeline.recorded_pool import gather_recorded, last_covered, recorded_hindsight
from negotop.pool.config import macros
from negotop.pool.state import Pool
from negotop.sim.setup import Setup
from negotop.store.files import is_recording, open_recording
from negotop.store.recording import Recording
from negotop.words.answers.departures import Departure, departures_of
from negotop.words.answers.job_ids import Search

if TYPE_CHECKING:
    from negotop.past.gathering import Gathering

_DAY = 86400
_WORD = re.compile(r"[a-z_]\w*", re.ASCII)
_MOST_OF_A_CLUSTER = 1000  # jobs that a schedd is asked for


def add_history(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--history",
        action="append",
        default=[],
        dest="histories",
        metavar="FILE",
        help="a schedd's history or epoch history, a folder of per-job files, the output of "
        "condor_history -long, or a recording; may be repeated",
    )


@dataclass
class Past:
    """The history in the named files; else a saved pool's own, or a live pool's.

    Of a live pool, the schedds are asked only for what the service's recording lacks.
    """

    pools: Pools
    names: Sequence[str] = ()
    since: str | None = None
    quietly: bool = False
    reuses_survey: bool = False  # the pool has just been asked, with all its jobs

    @property
    def may_exist(self) -> bool:
        return bool(self._files or self._recordings) or self._asks_schedds

    @property
    def is_read_whole(self) -> bool:
        """Files are. Recordings and schedds give only the jobs from about `since` on."""
        return not self._recordings and not self._asks_schedds

    @property
    def _asks_schedds(self) -> bool:
        return not self.names and not self.pools.is_saved

    @cached_property
    def _files(self) -> list[Path]:
        folder = self.pools.folder
        saved = in_snapshot(folder) if folder else None
        names = self.names or ([str(saved)] if saved else [])
        return with_rotations([name for name in names if not is_recording(Path(name))])

    @cached_property
    def _recordings(self) -> list[Recording]:
        named = (open_recording(path) for path in map(Path, self.names) if is_recording(path))
        at_hand = named if self.names else (self.pools.recording, self.pools.service)
        return [each for each in at_hand if isinstance(each, Recording) and each.runs]

    def for_usage(self, pool: Pool | None, reach: float | None) -> JobHistory | None:
        """`reach`: how many seconds back to go with no --since. None is as far as there is any."""
        return self._finished(self._gather(None, reach, pool is not None, folds=True), pool)

    def in_detail(
        self, has_a_pool: bool, reach: float | None
    ) -> tuple[Pool | None, JobHistory | None]:
        """The same jobs as `for_usage`, each with what it asked for, and fit for a replay."""
        if not has_a_pool:
            return None, self._finished(self._gather(set(), reach, has_a_pool=False), None)
        pool, gathering = self._pool((), with_history=True, reach=reach)
        assert gathering
        return pool, self._finished(gathering, pool)

    def last_day(self) -> list[PastJob]:
        """Or all that files have, since they must be read whole."""
        return list(self._gather(None, _DAY, has_a_pool=True).jobs)

    def departures(self, search: Search) -> list[Departure]:
        """Even of a job that took no slot in this pool."""
        job, reader = search.job, PastJobs(None, Counter())
        recorded = (each.runs.of_cluster(job.cluster, job.proc) for each in self._recordings)
        found = departures_of(job, chain.from_iterable(recorded))
        with Progress(shown=not self.quietly) as progress:
            progress.say("searching the history")
            if self._asks_schedds:
                over = [each for each in found if each.last.is_over]
                return over + departures_of(job, self._asked_for(search, over))
            in_its_name = f"#{job.cluster}." if job.proc is None else f"#{job.id}#"
            near = (jobs_near(in_its_name, path, reader) for path in self._files)
            found += departures_of(job, chain.from_iterable(near))
            if found or search.is_an_aside:
                return found
            whole = (jobs_in(path, reader) for path in self._files)  # it may lack GlobalJobId
            return departures_of(job, chain.from_iterable(whole))

    def _asked_for(self, search: Search, known: list[Departure]) -> Iterator[PastJob]:
        job = search.job
        most = _MOST_OF_A_CLUSTER if job.proc is None else 1  # they come newest first
        skipped = {*search.skipped, *(each.schedd for each in known)}
        answers = ask_each_schedd(
            self.pools.survey(grouped=False),
            lambda history: history.search(job.constraint, most),
            is_asked=lambda schedd: job.may_be_on(schedd) and schedd not in skipped,
            patience=Patience.BRIEF if search.is_an_aside else Patience.BULK,
        )
        return chain.from_iterable(answers.of_each)

    def setup(self, changes: Iterable[str] = (), with_history: bool = True) -> Setup:
        """`changes` are texts that may name attributes and macros which the pool does not read."""
        with uncollected():
            pool, gathering = self._pool(changes, with_history)
            history = self._finished(gathering, pool) if gathering else None
        return Setup(pool, history=history, hindsight=self._hindsight() if history else None)

    def for_forecast(self, changes: Iterable[str] = ()) -> Setup:
        """With no history, the jobs in the queue stand in for one."""
        with uncollected():
            pool, gathering = self._pool(changes, with_history=True)
            assert gathering
            history = self._finished(gathering, pool, may_be_empty=True)
        assert history
        return Setup(pool, history=history, hindsight=self._hindsight()).trimmed()

    def _hindsight(self) -> Hindsight | None:
        return next(filter(None, map(recorded_hindsight, self._recordings)), None)

    def _pool(
        self, changes: Iterable[str], with_history: bool, reach: float | None = WEEK
    ) -> "tuple[Pool, Gathering | None]":
        text = "\n".join(changes)
        words = {word for word in _WORD.findall(text.lower()) if not is_private(word)}
        gathered: list[Gathering] = []

        def other_jobs(wanted: set[str]) -> list[Ad]:
            if with_history:
                gathered.append(
                    self._gather(wanted | words, reach, has_a_pool=not self._is_its_own_pool)
                )
            ads = [job.kind.ad for each in gathered for job in each.samples.values()]
            return [*ads, {word: word for word in words}]

        pool = self.pools.now(
            grouped=False,
            quietly=self.quietly,
            other_jobs=other_jobs,
            macros=macros.names_in(text),
            reuse=self.reuses_survey,
            asks_machines=with_history,
        )
        if self.pools.is_saved and with_history:
            schedds = [each.config for each in pool.schedds.values()]
            other_jobs(read_of_jobs(pool.config, schedds, pool.slots))
        return pool, gathered[0] if gathered else None

    @property
    def _is_its_own_pool(self) -> bool:
        return not self.names and self.pools.recording is not None

    def _gather(
        self, wanted: set[str] | None, reach: float | None, has_a_pool: bool, folds: bool = False
    ) -> "Gathering":
        from negotop.past.gathering import Gathering  # most answers need no history, nor numpy

        gathering = Gathering(wanted, folds)
        with Progress(shown=not self.quietly) as progress:
            gather_files(self._files, gathering, progress.say)
            for recording in self._recordings:
                since = self._earliest(last_covered(recording) or 0, reach)
                gather_recorded(recording, gathering, since, with_queue=not has_a_pool)
            if self._asks_schedds:
                progress.say("asking the schedds for their history")
                since = self._earliest(datetime.now().timestamp(), reach or WEEK)
                bookmarks = self._recordings[0].runs.bookmarks() if self._recordings else {}
                gather_from_schedds(self.pools.survey(grouped=False), gathering, since, bookmarks)
        return gathering

    def _earliest(self, latest: float, reach: float | None) -> float:
        """A day before --since, so that priorities can be rebuilt."""
        first, _ = period(self.since, None, datetime.fromtimestamp(latest))
        if first:
            return first.timestamp() - _DAY
        return latest - reach if reach else 0

    def _finished(
        self, gathering: "Gathering", pool: Pool | None, may_be_empty: bool = False
    ) -> JobHistory | None:
        had_jobs = gathering.has_jobs
        if not had_jobs and self._files and self.names:
            problem = f"no job that took a slot is in {', '.join(self.names)}"
            raise NegotopError("; ".join([problem, *gathering.omissions]))
        if not had_jobs and not self.quietly:
            for remark in (*gathering.remarks, *gathering.omissions):
                complain(remark)
        if pool and not gathering.has_the_queue:
            gathering.add_pool(pool)
        return gathering.finish() if had_jobs or may_be_empty else None
