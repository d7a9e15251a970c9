"""In words: a job that the engine would start, and whether it should have started already."""

from collections.abc import Iterator
from datetime import datetime

from negotop.diagnose.jobs.gates import Gates
from negotop.diagnose.jobs.missed_starts import Chance
from negotop.engine.stop_reasons import key_of
from negotop.match.objections import refusals
from negotop.match.table import SlotTable
from negotop.model.causes import Cause
from negotop.model.codes import Reality
from negotop.model.names import SEVERAL_USERS
from negotop.pool.jobs import Job
from negotop.pool.tries import tries_of
from negotop.readable import clip, clock, short, span

_SOON = 120  # seconds
_WHERE_TO_LOOK = (
    "The NegotiatorLog shows whether it gets a match. If it does, the SchedLog and that machine's "
    "StartLog say why the claim fails; if its submitter gets no turn, the SchedLog does."
)


def start_summary(gates: Gates, job: Job) -> str:
    """The words "nothing stops it" are for a job that is known to have had no chance yet."""
    if tries_of(job.ad):
        return "it is back in the queue, and the next cycle would start it"
    due_in = gates.missed.next_cycle_in
    is_far_off = (gates.missed.interval if due_in is None else due_in) > _SOON
    if is_far_off or gates.missed.are_cycles_late:
        return "it waits for the next cycle"
    is_earned = _chance_of(gates, job) is Chance.FIRST and gates.analyst.pool.has_config
    return "nothing stops it" if is_earned else Cause.NEXT_CYCLE.summary


def _chance_of(gates: Gates, job: Job) -> Chance:
    trial = gates.trials.of(job)
    return gates.missed.chance_of(job, trial.slots[trial.starts[key_of(job)]], trial)


def start_in_words(gates: Gates, job: Job) -> Iterator[str]:
    pool, trial = gates.analyst.pool, gates.trials.of(job)
    slot = trial.starts[key_of(job)]
    match = trial.match_of.get(slot)
    if (job.submitter, job.schedd) in pool.unheard and not job.parallel:
        yield (
            "Its schedd has yet to tell the negotiator of it, which can take up to "
            "SCHEDD_INTERVAL. It would start in the cycle after that, if there is still room."
        )
    elif match and match.preempted:
        is_crowd = match.preempted == SEVERAL_USERS
        victim = "several jobs" if is_crowd else f"a job of {short(match.preempted)}"
        yield f"The next cycle would give it {slot}, by preempting {victim}."
    else:
        yield f"It would start in the next cycle, on {slot}."
    yield from _next_cycle(gates)
    if not pool.has_config:
        yield "A quota or a limit could still stop it: the negotiator's config is not known."
    if _chance_of(gates, job) is Chance.UNKNOWN:
        yield (
            "A cycle has passed without starting it, perhaps before this room came free. If it is "
            "still idle after the next, something that negotop cannot see stops it. "
            f"{_WHERE_TO_LOOK}"
        )


def _next_cycle(gates: Gates) -> Iterator[str]:
    pool, due_in = gates.analyst.pool, gates.missed.next_cycle_in
    interval = f"{gates.missed.interval_knob} is {gates.missed.interval:,.0f} s"
    if pool.reality is Reality.SIMULATED or not pool.has_config:
        return
    if due_in is None:
        yield f"A cycle is due within {span(gates.missed.interval)}, since {interval}."
    elif gates.missed.are_cycles_late:
        yield (
            f"That cycle is {span(-due_in)} late ({interval}); the NegotiatorLog shows whether the "
            "last one is stuck."
        )
    elif due_in > _SOON:
        moment = clock(datetime.fromtimestamp(pool.now + due_in))
        yield f"That cycle is not due for {span(due_in)}, at {moment} ({interval})."
        if gates.missed.interval_knob == "NEGOTIATOR_INTERVAL":
            yield "`condor_reschedule` calls one sooner."
    else:
        yield f"That cycle is due in {span(due_in)}." if due_in >= 1 else "That cycle is due now."


def overdue_in_words(gates: Gates, job: Job) -> str:
    own = gates.trials.of(job).starts.get(key_of(job))
    slot = own or gates.missed_leftovers(job, gates.analyst.fit(job))
    since = clock(datetime.fromtimestamp(gates.missed.seen_by))
    text = (
        f"The job and the room for it on {slot} have both been there since before {since}, and a "
        "cycle should have started it by now, unless the job or the policy has just been changed."
    )
    if (job.submitter, job.schedd) in gates.analyst.pool.unheard and not job.parallel:
        text += " The collector has no submitter ad that counts it, so the negotiator never asks."
    return f"{text} {_WHERE_TO_LOOK}"


def refused_claim_in_words(gates: Gates, job: Job) -> str:
    trial = gates.trials.of(job)
    name = trial.refused_claims[key_of(job)]
    failing = refusals(SlotTable([trial.slots[name]], gates.analyst.pool.now), job.ad, 1)
    text = f"The negotiator would match it to {name}, and the claim would then fail"
    if not failing:
        return f"{text}: the job's Requirements are true only inside the negotiator."
    clause = clip(next(iter(failing)).text, 200)
    return f"{text}: the machine needs `{clause}`, and judges that without the negotiator's help."
