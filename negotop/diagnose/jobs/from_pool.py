"""Writes into a cycle what the gates make of the pool's waiting jobs."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from negotop.diagnose.jobs.counting import Stopped, records_of
from negotop.diagnose.jobs.fit_details import in_brief, in_detail
from negotop.diagnose.jobs.gates import Gates
from negotop.diagnose.jobs.splintering import splintered_queues
from negotop.engine.stop_reasons import key_of
from negotop.match.analysis import FORBIDDING, Analyst, Fit
from negotop.model.causes import OF_A_HOLD, OF_A_VERDICT, Cause, by_weight
from negotop.model.codes import Hold, Origin, Rejected, Verdict
from negotop.model.observed import (
    Cycle,
    Diagnosis,
    Rejection,
    Waiting,
    Withheld,
)
from negotop.pool.jobs import Job


def with_waiting(cycle: Cycle, gates: Gates, stopped: list[Stopped]) -> Cycle:
    analyst, pool = gates.analyst, gates.analyst.pool
    is_simulated = cycle.origin is Origin.ENGINE
    if is_simulated:
        stopped = list(_unmatched(stopped, gates))
    firsts = list(records_of(gates, stopped))
    # A submitter ad may count jobs that have left. Only a silent schedd's are surely still there.
    unseen = [
        Waiting(submitter=name, schedd=None, cause=Cause.UNKNOWN, jobs=jobs, job=None)
        for name, jobs in pool.unseen.items()
        if is_simulated or name in pool.out_of_sight
    ]
    rejections, rejected = [], []
    leading = _leading_causes(stopped)
    for rejection, job in _rejected_jobs(cycle, analyst):
        rejections.append(replace(rejection, cause=leading.get(analyst.fit(job)) if job else None))
        if job and not (rejection.why.is_for_a_limit or rejection.why.is_for_busy_slots):
            rejected.append((cycle.turns[rejection.turn].schedd, job))
    misfits = [(job.schedd, job) for each, job in firsts if each.cause in OF_A_VERDICT.values()]
    return replace(
        cycle,
        waiting=(*(record for record, _ in firsts), *unseen),
        rejections=tuple(rejections),
        withheld=tuple(_withheld(stopped, gates)),
        diagnoses=_diagnoses([*rejected, *misfits], analyst),
        splintered=tuple(splintered_queues(analyst, gates.trials.next)),
    )


def _leading_causes(stopped: list[Stopped]) -> dict[Fit | None, Cause]:
    """Of each set of like jobs, which a rejection stands for."""
    counts: dict[Fit | None, Counter[Cause]] = {}
    for cause, fit, jobs in stopped:
        counts.setdefault(fit, Counter())[cause] += len(jobs)
    return {fit: by_weight(jobs)[0] for fit, jobs in counts.items()}


def _unmatched(stopped: list[Stopped], gates: Gates) -> Iterator[Stopped]:
    """A simulated cycle is the next one itself, so the jobs that it matches wait no more."""
    matched = gates.trials.next.matched
    for cause, fit, jobs in stopped:
        if cause is Cause.NEXT_CYCLE:
            jobs = [job for job in jobs if key_of(job) not in matched]
        if jobs:
            yield Stopped(cause, fit, jobs)


def with_lasting_causes(cycle: Cycle, gates: Gates) -> Cycle:
    """Of a cycle from another time, the pool shows only that no machine of its takes some job."""
    analyst = gates.analyst
    rejections, rejected = [], []
    for rejection, job in _rejected_jobs(cycle, analyst):
        fit = analyst.fit(job) if job and rejection.why is Rejected.NO_MATCH else None
        if job and fit and fit.verdict in FORBIDDING:
            rejection = replace(rejection, cause=gates.lasting_cause(job, fit))
            rejected.append((cycle.turns[rejection.turn].schedd, job))
        rejections.append(rejection)
    return replace(cycle, rejections=tuple(rejections), diagnoses=_diagnoses(rejected, analyst))


def _rejected_jobs(cycle: Cycle, analyst: Analyst) -> Iterator[tuple[Rejection, Job | None]]:
    for each in cycle.rejections:
        yield each, analyst.find(each.submitter, each.job, cycle.turns[each.turn].schedd)


def _diagnoses(jobs: list[tuple[str | None, Job]], analyst: Analyst) -> tuple[Diagnosis, ...]:
    """A submitter's first job of each verdict gets the details."""
    diagnoses: dict[tuple[str, str], Diagnosis] = {}
    detailed = set()
    for schedd, job in jobs:
        if key_of(job) in diagnoses:
            continue
        verdict = analyst.fit(job).verdict
        is_plain = verdict in (Verdict.FITS, Verdict.BUSY) or (job.submitter, verdict) in detailed
        detailed.add((job.submitter, verdict))
        diagnosis = in_brief(analyst, job) if is_plain else in_detail(analyst, job)
        diagnoses[key_of(job)] = replace(diagnosis, schedd=schedd)
    return tuple(diagnoses.values())


def _withheld(stopped: list[Stopped], gates: Gates) -> Iterator[Withheld]:
    """The jobs that wait because they are never tried."""
    held: dict[tuple[str, str, Hold], list[Job]] = {}
    for cause, _, jobs in stopped:
        for job in jobs if cause in OF_A_HOLD.values() else ():
            hold = gates.withholding.hold_on(job)
            if hold and OF_A_HOLD[hold] is cause:
                held.setdefault((job.submitter, job.schedd, hold), []).append(job)
    for jobs in held.values():
        yield replace(gates.withholding.withheld(jobs[0]), jobs=len(jobs))
