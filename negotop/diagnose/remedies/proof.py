"""Runs the engine with each candidate, and keeps those that give the asker more."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import islice

from negotop.diagnose.jobs.gates import Gates
from negotop.diagnose.jobs.trial import Trial
from negotop.diagnose.jobs.trials import Trials
from negotop.diagnose.jobs.turn_limits import is_starved
from negotop.diagnose.remedies.candidates import Proposal
from negotop.engine.stop_reasons import key_of
from negotop.errors import NegotopError
from negotop.match.analysis import Analyst
from negotop.model.answers import Remedy
from negotop.model.causes import Cause
from negotop.model.names import SEVERAL_USERS
from negotop.pool.jobs import Job, offer_order
from negotop.pool.state import Pool
from negotop.readable import count, listing, short
from negotop.sim.changes.apply import apply_changes
from negotop.sim.setup import Setup

_OFFERED = 2
_MOST_TRIALS = 6
_EFFORT = 100_000  # ads that may be negotiated over, in all the trials of one answer


def proven(
    candidates: Iterable[Proposal], baseline: Trial, jobs: list[Job], most: int = _OFFERED
) -> tuple[Remedy, ...]:
    """`jobs` are the asker's waiting ones: a single job, or all those of a submitter or a group.

    A change to a job is made to each of them.
    """
    distinct = {candidate.action: candidate for candidate in candidates}.values()
    tried = (_try(each, baseline, jobs) for each in islice(distinct, _affordable(baseline.pool)))
    return tuple(islice(filter(None, tried), most))


def unsticking(candidates: Iterable[Proposal], gates: Gates, jobs: list[Job]) -> Remedy | None:
    """For jobs that no machine takes, on a pool too full to start them: a change that ends that."""
    if gates.cause_of(jobs[0]) not in (Cause.NEVER_FITS, Cause.REFUSED):
        return None
    for candidate in islice(candidates, _affordable(gates.analyst.pool)):
        pool = changed(gates.analyst.pool, candidate, jobs)
        then = Gates(Analyst(pool), Trials(pool), gates.faults)
        causes = {then.cause_of(_edited(job, candidate)) for job in jobs}
        if not any(cause.needs_mending for cause in causes):
            them = "it" if len(jobs) == 1 else "them"
            effect = (
                f"If you {candidate.action}, some machine could run {them}, though not at once."
            )
            return Remedy(change=None, effect=effect, edits=dict(candidate.edits))
    return None


def _affordable(pool: Pool) -> int:
    """How many trials."""
    return max(1, min(_MOST_TRIALS, _EFFORT // (len(pool.slots) + len(pool.jobs))))


def _edited(job: Job, candidate: Proposal) -> Job:
    edits = {name.lower(): value for name, value in candidate.edits.items()}
    return job._replace(ad={**job.ad, **edits}, batch=0)


def changed(pool: Pool, candidate: Proposal, jobs: list[Job]) -> Pool:
    if candidate.change:
        other = apply_changes(Setup(pool), [candidate.change]).pool
        if other.jobs is pool.jobs:
            other.know_idle(pool.idle)
        return other
    edited = {key_of(job): _edited(job, candidate) for job in jobs}
    other = replace(pool, jobs=tuple(edited.get(key_of(job), job) for job in pool.jobs))
    queues = dict(pool.idle)
    for queue in queues.keys() & {(job.submitter, job.schedd) for job in jobs}:
        own = (edited.get(key_of(job), job) for job in queues[queue])
        queues[queue] = sorted(own, key=offer_order)
    other.know_idle(queues)
    return other


def _try(candidate: Proposal, baseline: Trial, jobs: list[Job]) -> Remedy | None:
    try:
        trial = baseline.again_on(changed(baseline.pool, candidate, jobs))
    except NegotopError:  # the change cannot be made to this pool
        return None
    before, after = (sum(key_of(job) in each.starts for job in jobs) for each in (baseline, trial))
    owners = {job.submitter for job in jobs}
    has_more_matches = _matches(trial, owners) > _matches(baseline, owners)
    if after <= before or (candidate.change and not has_more_matches):
        return None
    if _unserved(trial) - _unserved(baseline):
        return None
    gain = "this job" if len(jobs) == 1 else f"{after:,} of these jobs instead of {before:,}"
    result = f"the next cycle would start {gain}{_cost(baseline, trial, owners)}"
    return Remedy(
        change=candidate.change,
        effect=f"If you {candidate.action}, {result}.",
        edits=dict(candidate.edits),
        request=candidate.request and f"Could you {candidate.request}? Then {result}.",
    )


def _unserved(trial: Trial) -> set[str]:
    """The groups that want something and are allocated nothing. No remedy may add to them."""
    return {group.name for group in trial.cycle.groups if is_starved(group)}


def _matches(trial: Trial, owners: Collection[str]) -> int:
    return sum(match.submitter in owners for match in trial.cycle.matches)


def _cost(baseline: Trial, trial: Trial, owners: Collection[str]) -> str:
    """Who pays for it."""
    evicted = _victims(trial) - _victims(baseline)
    if evicted:
        names = [short(name) for name, _ in evicted.most_common() if name != SEVERAL_USERS]
        whose = f" of {listing(names)}" if names else ""
        return f", and preempt {count(evicted.total(), 'running job')}{whose} in all"
    lost = _winners(baseline) - _winners(trial)
    losers = [short(name) for name, _ in lost.most_common() if name not in owners]
    return f", and give less to {listing(losers)}" if losers else ""


def _victims(trial: Trial) -> Counter[str]:
    return Counter(match.preempted for match in trial.cycle.matches if match.preempted)


def _winners(trial: Trial) -> Counter[str]:
    return Counter(match.submitter for match in trial.cycle.matches if match.submitter)
