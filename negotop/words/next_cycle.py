"""In words: what the next cycle would do with a job that has room, and with that room."""

from collections.abc import Iterator

from negotop.diagnose.jobs.gates import Gates
from negotop.engine.stop_reasons import key_of
from negotop.match.objections import refusals
from negotop.match.table import SlotTable
from negotop.model.names import SEVERAL_USERS
from negotop.pool.jobs import Job
from negotop.pool.slot_ads import name_of
from negotop.readable import agree, clip, count, listing, number, short


def takers_in_words(gates: Gates, job: Job) -> Iterator[str]:
    takers = gates.takers(job)
    names = sorted(filter(None, takers), key=lambda name: -takers[name])
    if names:
        slots = sum(takers[name] for name in names)
        who = listing([_taker(gates, name, job) for name in names])
        yield (
            f"In the next cycle, {count(slots, 'free slot')} that {agree(slots, 'suit')} it "
            f"would go to {who}."
        )


def _taker(gates: Gates, name: str, job: Job) -> str:
    if name == job.submitter:
        return f"other jobs of {short(name)}"
    account = gates.view.stories[name].account
    return f"{short(name)} (priority {number(account.priority if account else None)})"


def ahead_in_words(gates: Gates, job: Job) -> Iterator[str]:
    yield from takers_in_words(gates, job)
    takers = gates.takers(job)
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


def start_in_words(gates: Gates, job: Job) -> Iterator[str]:
    slot = gates.trial.starts.get(key_of(job))
    match = gates.trial.match_of.get(slot) if slot else None
    if (job.submitter, job.schedd) in gates.analyst.pool.unheard and not job.parallel:
        yield (
            "Its schedd has yet to tell the negotiator of it, which can take up to "
            "SCHEDD_INTERVAL. It would start in the cycle after that, if there is still room."
        )
    elif match and match.preempted:
        is_crowd = match.preempted == SEVERAL_USERS
        victim = "several jobs" if is_crowd else f"a job of {short(match.preempted)}"
        yield f"The next cycle would give it {slot}, by preempting {victim}."
    else:
        yield f"It would start in the next cycle{f', on {slot}' if slot else ''}."
    if not gates.analyst.pool.has_config:
        yield "A quota or a limit could still stop it: the negotiator's config is not known."


def refused_claim_in_words(gates: Gates, job: Job) -> str:
    slot = gates.trial.refused_claims[key_of(job)]
    failing = refusals(SlotTable([slot], gates.analyst.pool.now), job.ad, 1)
    text = f"The negotiator would match it to {name_of(slot)}, and the claim would then fail"
    if not failing:
        return f"{text}: the job's Requirements are true only inside the negotiator."
    clause = clip(next(iter(failing)).text, 200)
    return f"{text}: the machine needs `{clause}`, and judges that without the negotiator's help."


def puzzle_in_words(gates: Gates, job: Job) -> str:
    rejection = gates.trial.fate(job).rejection
    fate = f'reject it ("{rejection}")' if rejection else "not try it"
    return (
        f"The next cycle would {fate}, although a slot is free for it. The NegotiatorLog with "
        "D_FULLDEBUG would show more."
    )
