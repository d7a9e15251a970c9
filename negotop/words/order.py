"""In words: who gets the free room that a job could use, and why they come first."""

from collections.abc import Iterator

from negotop.diagnose.jobs.gates import Gates
from negotop.diagnose.jobs.trial import Trial
from negotop.pool.jobs import Job
from negotop.readable import agree, count, listing, number, short


def takers_in_words(gates: Gates, trial: Trial, job: Job) -> Iterator[str]:
    takers = gates.rivalry.takers(job, trial)
    names = sorted(filter(None, takers), key=lambda name: -takers[name])
    if names:
        slots = sum(takers[name] for name in names)
        who = listing([_taker(trial, name, job) for name in names])
        is_lifted = trial is not gates.trials.of(job)
        when = "Even with no limit on what the schedds offer" if is_lifted else "In the next cycle"
        room = f"{count(slots, 'free slot')} that {agree(slots, 'suit')} it"
        yield f"{when}, {room} would go to {who}."


def _taker(trial: Trial, name: str, job: Job) -> str:
    if name == job.submitter:
        return f"other jobs of {short(name)}"
    account = trial.view.stories[name].account
    return f"{short(name)} (priority {number(account.priority if account else None)})"


def ahead_in_words(gates: Gates, trial: Trial, job: Job) -> Iterator[str]:
    first = gates.analyst.pool.idle[job.submitter, job.schedd][0]
    if job.parallel and first.id != job.id:
        yield f"The dedicated scheduler serves its queue in order, and job {first.id} comes first."
        return
    yield from takers_in_words(gates, trial, job)
    takers = gates.rivalry.takers(job, trial)
    if not gates.analyst.fit(job).fits & gates.analyst.inventory.divisible:
        return
    if "concurrencylimits" in job.ad:
        yield (
            "A partitionable slot starts only one job each cycle if it has a concurrency limit, "
            "however much of the slot is free."
        )
    elif None in takers:
        yield (
            "Each match is charged for a whole partitionable slot until the cycle ends, so the "
            "other free slots would be offered in the cycle after."
        )
    elif takers.keys() != {job.submitter}:
        yield "Any room that they leave on a partitionable slot is offered in the cycle after."


def puzzle_in_words(trial: Trial, job: Job) -> str:
    rejection = trial.stop(job).rejection
    fate = f'reject it ("{rejection}")' if rejection else "not try it"
    return (
        f"The next cycle would {fate}, although a slot is free for it. The NegotiatorLog with "
        "D_FULLDEBUG would show more."
    )
