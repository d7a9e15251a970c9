"""A past job's waits and runs, as the stints that usage is added up from."""

from collections.abc import Iterator

from negotop.model.runs import Ending, PastJob, Setbacks
from negotop.model.usage import Period, Stint


def stints_of(job: PastJob) -> Iterator[Stint]:
    kind, setbacks = job.kind, job.setbacks
    start = job.left if job.start is None else job.start
    last = Stint(
        kind.submitter, kind.cores, job.queued, start, job.left, job.start is not None, kind.gpus
    )
    if not setbacks:
        yield last
        return
    cut_short = sum(run.seconds for run in setbacks.runs if run.was_cut_short)
    lost_part = 1 - setbacks.kept / cut_short if cut_short else 1
    began, ended = 0, job.queued  # of the run before
    for run in setbacks.runs:
        stint = last._replace(
            start=run.start,
            end=run.end,
            ran=run.ending is not Ending.NOT_STARTED,
            evicted=run.was_cut_short,
            lost=run.seconds * lost_part if run.was_cut_short else 0,
        )
        yield from _after_its_waits(stint, list(_waits(setbacks, began, ended, run.start)))
        began, ended = run.start, run.end
    waits = list(_waits(setbacks, began, ended, start))
    if setbacks.ends_on_hold:
        since, _ = waits.pop()
        waits.append((since, max((since, *setbacks.held_at[-1:]))))
        yield from (_wait(last, *each) for each in waits if each[0] < each[1])
    else:
        yield from _after_its_waits(last, waits)


def _waits(setbacks: Setbacks, earliest: int, since: int, until: int) -> Iterator[Period]:
    """The time between two runs, less the holds whose beginning and end are both known.

    A hold is dated when it is asked for, which may be as early as the start of the run before.
    """
    for held in setbacks.held_at:
        released = next((each for each in setbacks.released_at if held <= each <= until), None)
        if earliest <= held and released is not None and released > since:
            if since < held:
                yield since, held
            since = released
    yield min(since, until), until


def _after_its_waits(stint: Stint, waits: list[Period]) -> Iterator[Stint]:
    *earlier, (queued, _) = waits
    yield from (_wait(stint, *each) for each in earlier)
    yield stint._replace(queued=queued)


def _wait(like: Stint, since: float, until: float) -> Stint:
    return Stint(like.submitter, like.cores, since, until, until, ran=False)
