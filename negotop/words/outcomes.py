"""A submitter's or a group's outcome in words."""

from collections.abc import Iterator, Sequence

from negotop.diagnose.lately import Lately
from negotop.diagnose.selection import waiting_of
from negotop.model.causes import Cause, Got, Outcome
from negotop.model.concluded import Explained, Finding, Standing, jobs_by_cause
from negotop.readable import clock, count, listing

_CAUSES_TOLD = 3
_WITHOUT_A_FINDING: dict[Outcome, str] = {
    Got.SERVED: "Every job that it had waiting was matched.",
    Got.FILLED: (
        "Every request that was tried found a slot. The log does not show whether more jobs were "
        "waiting."
    ),
    Got.NONE_WAITING: "It has no idle jobs.",
    Got.UNDER_QUOTA: "Its quota is not what holds its jobs back. Its submitters show what is.",
    Cause.NEXT_CYCLE: (
        "Its quota covers its jobs. Those that its schedd does not start on the slots it has just "
        "been given are tried in the next cycle."
    ),
    Cause.DEFERRED: "Its jobs wait for a time that has not come yet.",
    Cause.NOT_REACHED: (
        "It has idle jobs but got no turn: the slots or the shares ran out before its place came."
    ),
    Cause.GROUP_QUOTA: "Its group had used up its quota.",
    Cause.UNKNOWN: "This cycle does not show what came of its jobs.",
}


def outcome_in_words(
    explained: Explained, chosen: Standing, findings: Sequence[Finding]
) -> Iterator[str]:
    """With a pool, its jobs by cause. Else a sentence, if none of the findings speaks of it."""
    records = waiting_of(explained, chosen) if explained.cycle.waiting else []
    for cause, jobs in list(jobs_by_cause(records).items())[:_CAUSES_TOLD]:
        first = next((each.job for each in records if each.cause is cause and each.job), None)
        yield f"{some_jobs(jobs, first)}: {cause.summary}."
    is_told = records or any(each.subject in (chosen.name, chosen.group or "") for each in findings)
    if not is_told and chosen.outcome in _WITHOUT_A_FINDING:
        yield _WITHOUT_A_FINDING[chosen.outcome]


def lately_in_words(lately: Lately, present: Outcome) -> str | None:
    """None for a cause that has only just been seen."""
    since = clock(lately.since)
    if not lately.others:
        told = f'Its main cause has been "{present.label}" in every cycle since {since}.'
        return told if lately.cycles > 1 else None
    others = listing([f'"{cause.label}"' for cause in lately.others])
    return (
        f'Its main cause is now "{present.label}", and comes and goes: "{lately.cause.label}" '
        f"has held longest, in {lately.cycles} of the last {lately.out_of} cycles and first at "
        f"{since}; otherwise {others}."
    )


def some_jobs(jobs: int, first: str | None) -> str:
    if not first:
        return count(jobs, "job")
    return f"Job {first}" if jobs == 1 else f"{jobs:,} jobs, such as {first}"
