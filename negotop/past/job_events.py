"""Dates a history's evictions and holds by a job event log, since a job's ad only counts them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from negotop.model.codes import JobChange
from negotop.model.observed import JobEvent
from negotop.model.runs import Ending, PastJob, Run
from negotop.past.history import JobHistory

_ENDINGS = {JobChange.EVICTED: Ending.EVICTED, JobChange.HELD: Ending.HELD}
_Times = list[tuple[int, JobChange]]


def date_by_events(history: JobHistory, events: Iterable[JobEvent]) -> None:
    jobs: defaultdict[str, list[PastJob]] = defaultdict(list)
    for job in history.jobs:
        if job.setbacks:
            jobs[job.id].append(job)
    times: defaultdict[str, _Times] = defaultdict(list)
    for event in events:
        if event.job in jobs and event.change is not JobChange.GETTING_INPUT:
            times[event.job].append((int(event.moment.timestamp()), event.change))
    for name, own in times.items():
        job, *namesakes = jobs[name]
        if not namesakes:
            _date(job, [each for each in own if job.submitted <= each[0] <= job.left])


def _date(job: PastJob, times: _Times) -> None:
    setbacks = job.setbacks
    assert setbacks
    runs = tuple(run for run in _runs(times) if run.end <= (job.start or job.left))
    held = {moment for moment, change in times if change is JobChange.HELD}
    released = {moment for moment, change in times if change is JobChange.RELEASED}
    job.setbacks = replace(
        setbacks,
        runs=runs or setbacks.runs,
        held_at=tuple(sorted(held.union(setbacks.held_at))),
        released_at=tuple(sorted(released)) or setbacks.released_at,
    )


def _runs(times: _Times) -> Iterator[Run]:
    began, number = None, 0
    for moment, change in times:
        if change is JobChange.STARTED:
            began = moment
        elif began is not None:
            number += 1
            yield Run(number, began, moment, _ENDINGS.get(change, Ending.EXITED), is_dated=True)
            began = None


def doubts_about(history: JobHistory, since: float) -> Iterator[str]:
    """What is still an estimate, of the jobs that were there from then on."""
    setbacks = [job.setbacks for job in history.jobs if job.setbacks and job.left >= since]
    evicted = sum(any(not run.is_dated for run in each.runs) for each in setbacks)
    if evicted:
        yield (
            f"for jobs that ran more than twice ({evicted:,}), the times of the earlier runs are "
            "estimates; --events or an epoch history dates them"
        )
    held = sum(each.has_an_undated_hold for each in setbacks)
    if held:
        yield (
            f"for jobs that were held and released ({held:,}), the time on hold is not known, and "
            "counts as waiting; --events dates it"
        )
