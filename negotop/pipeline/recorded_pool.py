"""A recording as a POOL, and as a job history."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import TYPE_CHECKING

from negotop.classad import classads
from negotop.classad.ads import NAME, is_plain
from negotop.classad.classads import Ad
from negotop.errors import NegotopError
from negotop.inputs.pools.snapshot import dumps_in
from negotop.model.forecast import Hindsight
from negotop.model.kept import PoolFacts
from negotop.model.runs import PastJob, Stage
from negotop.model.usage import Period
from negotop.past.coverage import common
from negotop.past.hindsight import hindsight_on
from negotop.pool.assemble import assemble
from negotop.pool.state import Pool
from negotop.store.newest_pool import NewestPool
from negotop.store.recording import Recording
from negotop.words.answers.subjects import JobName

if TYPE_CHECKING:
    from negotop.past.gathering import Gathering

_IN_STEP = 300  # seconds; schedds that were last asked so close together are taken to end as one
_SLACK = 60


class _Files:
    def __init__(self, saved: NewestPool, facts: PoolFacts, with_jobs: bool) -> None:
        self.name = saved.name
        self._saved, self._facts, self._with_jobs = saved, facts, with_jobs
        self._names = saved.file_names()

    def names(self) -> Iterable[str]:
        return self._names

    def text(self, name: str) -> tuple[str, str] | None:
        return (self._saved.text(name), f"{self.name}: {name}") if name in self._names else None

    def ads(self, part: str, identity: str, spelling: dict[str, str]) -> list[Ad] | None:
        name = f"{part}.ads"
        if name not in self._names:
            return None
        differences = self._saved.differences(name) if self._with_jobs or part != "jobs" else []
        _require_expressions(differences, self.name)
        spelling |= self._facts.spelling
        return list(self._saved.made_whole(differences))


def _require_expressions(ads: Sequence[Ad], source: str) -> None:
    """A recording may come from a stranger, and the ClassAd library trusts what it is given."""
    names: set[str] = set().union(*ads)
    texts: set[str] = set().union(*(ad.values() for ad in ads))
    to_check = (text for text in texts if text and not is_plain(text))
    if not all(map(NAME.fullmatch, names)) or any(map(classads.fault, to_check)):
        raise NegotopError(f"{source} is damaged: an ad in it has something that is no expression")


def recorded_pool(recording: Recording, with_jobs: bool = True) -> Pool:
    """As it was at its last whole survey. For a recording that has one."""
    with recording.reading():
        facts = recording.pool.facts()
        assert facts
        return assemble(dumps_in(_Files(recording.pool, facts, with_jobs)), recording.name)


def pool_without_jobs(recording: Recording) -> Pool | None:
    """For its size and its policy."""
    return recorded_pool(recording, with_jobs=False) if recording.pool.facts() else None


def without_what_has_moved(pool: Pool, wanted: JobName, recording: Recording) -> Pool:
    """Less the wanted jobs that have started or ended since. Its runs tell of those."""
    runs = recording.runs.of_cluster(wanted.cluster, wanted.proc)
    is_one_job = wanted.proc is not None
    moved = {
        (job.schedd, job.id)
        for job in runs
        if (job.is_over and job.left >= pool.now)
        or (is_one_job and job.stage is Stage.RUNNING and (job.start or 0) > pool.now)
    }
    kept = [job for job in pool.jobs if (job.schedd, job.id) not in moved] if moved else pool.jobs
    return pool if len(kept) == len(pool.jobs) else replace(pool, jobs=tuple(kept))


def last_covered(recording: Recording) -> float | None:
    return max((periods[-1][1] for periods in recording.runs.coverage().values()), default=None)


def recorded_hindsight(recording: Recording) -> Hindsight | None:
    """Only of the time since each schedd's last hole, in which a start may have been lost."""
    with recording.reading():
        coverage = _brought_together(recording.runs.coverage(), None)
        whole = {schedd: periods[-1] for schedd, periods in coverage.items()}
        until = max((end for _, end in whole.values()), default=0)
        since = {schedd: first for schedd, (first, end) in whole.items() if end == until}
        told = [
            (each, recording.runs.of_cluster(each.cluster, each.proc))
            for each in recording.forecasts()
            if each.as_of >= since.get(each.schedd, inf)
        ]
    return hindsight_on(told, until)


def gather_recorded(
    recording: Recording, gathering: "Gathering", since: float, with_queue: bool
) -> None:
    """Its jobs from then on. `with_queue`: no newer pool is at hand to give those in the queue."""
    with recording.reading():
        facts = recording.pool.facts()
        coverage = _brought_together(recording.runs.coverage(), facts)
        for jobs in recording.runs.seen_since(since):
            _add(jobs, gathering, recording.name)
        queue = recording.pool.queue() if facts and with_queue else []
    for schedd, periods in coverage.items():
        for period in common(periods, [(since, inf)]):
            gathering.cover(schedd, period)
    if facts and with_queue:
        _add(queue, gathering, recording.name)
        gathering.note_the_queue(facts.guests)
        for schedd, periods in coverage.items():
            first, last = periods[-1]
            # One that the saved pool lacks, although it should have it, has ended unseen.
            seen_since = first if schedd in facts.unread else max(first, facts.taken - _SLACK)
            gathering.carry_on(schedd, seen_since, int(last))


def _add(jobs: list[PastJob], gathering: "Gathering", source: str) -> None:
    if gathering.wanted is not None:
        classads.load()
        _require_expressions(list({id(job.kind): job.kind.ad for job in jobs}.values()), source)
    gathering.add(jobs)


def _brought_together(
    coverage: Mapping[str, list[Period]], facts: PoolFacts | None
) -> dict[str, list[Period]]:
    """Each ends at the same time, but for a schedd that is still in the pool and is behind."""
    ends = [periods[-1][1] for periods in coverage.values()]
    end = min((each for each in ends if each >= max(ends) - _IN_STEP), default=0)
    together = {}
    for schedd, (*earlier, (first, last)) in coverage.items():
        has_gone = facts is not None and schedd not in facts.schedds
        together[schedd] = [*earlier, (min(first, end), end if has_gone else min(last, end))]
    return together
