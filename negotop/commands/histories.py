"""Finds the job history and the period that the command line means, for every command."""

import re
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from itertools import chain
from pathlib import Path

from negotop.classad.classads import Ad
from negotop.commands.pools import Pools
from negotop.errors import NegotopError, UsageError
from negotop.inputs.histories import Gathering, in_snapshot, with_rotations
from negotop.inputs.history_search import ads_near
from negotop.inputs.pools.allowlist import is_private
from negotop.inputs.pools.directory import PastQuery
from negotop.inputs.pools.past import WEEK, search_history
from negotop.inputs.pools.wanted import read_of_jobs
from negotop.moments import nearest, parse_moment
from negotop.output.progress import Progress, complain
from negotop.past.history import JobHistory
from negotop.pool.config import macros
from negotop.pool.state import Pool
from negotop.sim.setup import Setup
from negotop.words.answers.departures import Departure, departures_of
from negotop.words.answers.job_ids import Search

_DAY = timedelta(days=1)
_WORD = re.compile(r"[a-z_]\w*", re.ASCII)


def add_history(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--history",
        action="append",
        default=[],
        dest="histories",
        metavar="FILE",
        help="a schedd's job history, or the output of condor_history -long; may be repeated",
    )


@dataclass
class Past:
    """The history in the named files; else a snapshot's own, or what a live pool's schedds give."""

    pools: Pools
    names: Sequence[str] = ()
    since: str | None = None
    quietly: bool = False
    reuses_survey: bool = False  # the pool has just been asked, with all its jobs

    @property
    def may_exist(self) -> bool:
        folder = self.pools.folder
        return bool(self.names or not folder or in_snapshot(folder))

    def for_usage(self, pool: Pool | None) -> JobHistory | None:
        return self._finished(self._gather(None), pool)

    def departures(self, search: Search) -> list[Departure]:
        """Even of a job that took no slot in this pool."""
        job, gathering = search.job, Gathering(None, lambda _: None)
        with Progress(shown=not self.quietly) as progress:
            progress.say("searching the history")
            if not self.names and not self.pools.folder:
                return departures_of(job, self._asked_for(search, gathering))
            in_its_name = f"#{job.cluster}." if job.proc is None else f"#{job.id}#"
            near = (ads_near(in_its_name, path, gathering.reader) for path in self._files())
            found = departures_of(job, chain.from_iterable(near))
            if found or search.is_an_aside:
                return found
            return departures_of(job, self._read(gathering, progress))  # it may lack GlobalJobId

    def _asked_for(self, search: Search, gathering: Gathering) -> list[Ad]:
        job = search.job
        query = PastQuery(
            projection=sorted(gathering.reader.names),
            since=int(datetime.now().timestamp()) - WEEK,
            most=2 if job.proc is None else 1,  # they come newest first
            constraint=job.constraint,
            patient=not search.is_an_aside,
        )

        def is_wanted(schedd: str) -> bool:
            return job.may_be_on(schedd) and schedd not in search.skipped

        return search_history(self.pools.survey(grouped=False), query, is_wanted)

    def _files(self) -> list[Path]:
        folder = self.pools.folder
        saved = in_snapshot(folder) if folder else None
        return with_rotations(self.names or ([str(saved)] if saved else []))

    def setup(self, changes: Iterable[str] = (), with_history: bool = True) -> Setup:
        """`changes` are texts that may name attributes and macros which the pool does not read."""
        pool, gathering = self._pool(changes, with_history)
        return Setup(pool, history=self._finished(gathering, pool) if gathering else None)

    def for_forecast(self, changes: Iterable[str] = ()) -> Setup:
        """With no history, the jobs in the queue stand in for one."""
        pool, gathering = self._pool(changes, with_history=True)
        assert gathering
        history = self._finished(gathering, pool) or gathering.finish(pool)
        return Setup(pool, history=history).trimmed()

    def _pool(self, changes: Iterable[str], with_history: bool) -> tuple[Pool, Gathering | None]:
        text = "\n".join(changes)
        words = {word for word in _WORD.findall(text.lower()) if not is_private(word)}
        gathered: list[Gathering] = []

        def other_jobs(wanted: set[str]) -> list[Ad]:
            if with_history:
                gathered.append(self._gather(wanted | words))
            kinds = (ad for each in gathered for ad in each.reader.kinds)
            return [*kinds, {word: word for word in words}]

        pool = self.pools.now(
            grouped=False,
            quietly=self.quietly,
            other_jobs=other_jobs,
            macros=macros.names_in(text),
            reuse=self.reuses_survey,
        )
        if self.pools.folder and with_history:
            schedds = [each.config for each in pool.schedds.values()]
            other_jobs(read_of_jobs(pool.config, schedds, pool.slots))
        return pool, gathered[0] if gathered else None

    def _gather(self, wanted: set[str] | None) -> Gathering:
        with Progress(shown=not self.quietly) as progress:
            gathering = Gathering(wanted, progress.say)
            gathering.add(self._read(gathering, progress))
        return gathering

    def _read(self, gathering: Gathering, progress: Progress) -> Iterator[Ad]:
        files = self._files()
        if files:
            progress.say("reading the history")
            for path in files:
                yield from gathering.ads_in(path)
        elif not self.pools.folder:
            progress.say("asking the schedds for their history")
            first, _ = period(self.since, None, datetime.now())
            ads, remarks = self.pools.past(gathering.reader, first)
            gathering.remarks.extend(remarks)
            yield from ads

    def _finished(self, gathering: Gathering, pool: Pool | None) -> JobHistory | None:
        if gathering.has_jobs:
            return gathering.finish(pool)
        if self.names:
            problem = f"no job that took a slot is in {', '.join(self.names)}"
            raise NegotopError("; ".join([problem, *gathering.omissions]))
        if not self.quietly:
            for remark in (*gathering.remarks, *gathering.omissions):
                complain(remark)
        return None


def period(
    since: str | None, until: str | None, latest: datetime
) -> tuple[datetime | None, datetime | None]:
    """A time of day is the last such before the data's `latest`, and a step on counts from that."""
    first, last = (_dated(text, latest) if text else None for text in (since, until))
    if isinstance(first, time):
        end = last if isinstance(last, datetime) else latest
        today = datetime.combine(end, first)
        first = today if today < end else today - _DAY
    if isinstance(last, time):
        begin = first or latest - _DAY
        today = datetime.combine(begin, last)
        last = today if today > begin else today + _DAY
    for moment in (first, last):
        if moment and not 1970 < moment.year < 2200:
            raise UsageError(f"{moment:%Y-%m-%d} is too far off")
    if first and last and last <= first:
        raise UsageError("--until must be later than --since")
    return first, last


def _dated(text: str, latest: datetime) -> datetime | time:
    moment = parse_moment(text)
    if isinstance(moment, timedelta):
        return nearest(moment, latest if moment > timedelta() else datetime.now())
    return moment
