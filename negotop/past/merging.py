"""Makes one record of a job that was seen twice: in a queue, an epoch history or a history.

The order in which the two are seen does not matter, and nor does seeing one again.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from negotop.model.runs import NO_SETBACKS, Ending, PastJob, Run, Stage

# Within one try, a job goes through the stages in this order.
_ORDER = {
    Stage.RUNNING: 0,
    Stage.EXITED: 1,
    Stage.IDLE: 2,
    Stage.HELD: 2,
    Stage.FINISHED: 3,
    Stage.REMOVED: 3,
}


def merged(one: PastJob, other: PastJob) -> PastJob:
    older, newer = sorted((one, other), key=_progress)
    if older.tries == newer.tries and newer.start is not None and not newer.slot:
        newer = replace(newer, slot=older.slot)
    if not newer.setbacks and not older.setbacks:
        return newer
    before, now = older.setbacks or NO_SETBACKS, newer.setbacks or NO_SETBACKS
    runs = {run.number: run for run in now.runs}
    last_earlier_run = newer.tries - (newer.start is not None)
    for run in _ended_runs(older):
        if run.number <= last_earlier_run:
            runs[run.number] = _better(run, runs.get(run.number))
    setbacks = replace(
        now,
        tries=newer.tries,
        runs=tuple(runs[number] for number in sorted(runs)),
        held_at=tuple(sorted({*before.held_at, *now.held_at})),
        released_at=tuple(sorted({*before.released_at, *now.released_at})),
    )
    return replace(newer, setbacks=setbacks)


def _progress(job: PastJob) -> tuple[int, int, int]:
    return job.tries, _ORDER[job.stage], job.left


def _ended_runs(job: PastJob) -> Iterator[Run]:
    yield from job.earlier_runs
    if job.stage is Stage.EXITED and job.start is not None:
        yield Run(job.tries, job.start, job.left, Ending.EXITED, True, job.slot, job.exit_code)


def _better(older: Run, newer: Run | None) -> Run:
    """A schedd counts a run until it has heard of its end, which is later than an epoch says."""
    if not newer or (older.is_dated and not newer.is_dated):
        return older
    if not older.is_dated:
        return newer
    # A later ad still has a run's times and its slot, but no longer how it ended.
    fuller = newer if older.code is None and newer.code is not None else older
    return replace(fuller, end=max(older.end, newer.end), slot=older.slot or newer.slot)
