"""Holds a cycle against the pool while the pool is at hand, since the pool is not kept."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from negotop.diagnose.by_submitter import CycleView
from negotop.diagnose.cores.capacity import capacity_of
from negotop.diagnose.jobs.counting import Stopped, records_of, stopped_jobs
from negotop.diagnose.jobs.expected_starts import ExpectedStarts
from negotop.diagnose.jobs.faults import faults_in
from negotop.diagnose.jobs.fit_details import in_brief, in_detail
from negotop.diagnose.jobs.gates import Gates
from negotop.diagnose.jobs.splintering import splintered_queues
from negotop.diagnose.jobs.trials import Trials
from negotop.diagnose.jobs.turn_limits import is_starved
from negotop.diagnose.memory import Streaks, match_streaks
from negotop.engine.cycle import Decision
from negotop.engine.stop_reasons import key_of
from negotop.match.analysis import FORBIDDING, Analyst, Fit
from negotop.model.causes import OF_A_HOLD, OF_A_VERDICT, Cause, Gate, by_weight
from negotop.model.codes import Hold, Origin, Rejected, Verdict
from negotop.model.concluded import Memory
from negotop.model.names import ROOT, group_of
from negotop.model.observed import (
    Account,
    Cycle,
    Diagnosis,
    ParallelJob,
    Rejection,
    Waiting,
    Withheld,
)
from negotop.moments import epoch_seconds
from negotop.pool.jobs import Job, charged_name
from negotop.pool.state import Pool

FRESH = 300  # seconds for which a saved pool is taken to show where the cores were
_SLACK = 2  # seconds; a log's times are cut to whole ones


def seconds_after(cycle: Cycle, pool: Pool) -> float | None:
    """From the start of the cycle to the reading of the pool."""
    if cycle.origin is Origin.ENGINE:
        return 0
    start = epoch_seconds(cycle.start)
    return None if start is None else pool.now - start


def is_of_its_time(cycle: Cycle, pool: Pool) -> bool:
    seconds = seconds_after(cycle, pool)
    return seconds is not None and -FRESH <= seconds <= FRESH + (cycle.duration or 0)


def examine(
    cycle: Cycle, analyst: Analyst, is_latest: bool = False, decision: Decision | None = None
) -> Cycle:
    """A cycle by itself. `decision` is the engine's, if the cycle is a simulated one."""
    return Examiner(decision).look_at(cycle, analyst, is_latest)


class Examiner:
    """Examines a source's cycles in order. The engine runs once for each reading of the pool."""

    def __init__(self, decision: Decision | None = None) -> None:
        self._decision = decision
        self._trials: Trials | None = None
        self._streaks: Streaks = {}
        self._expected = ExpectedStarts()
        self._stopped: list[Stopped] = []

    def settle(self, cycle: Cycle, analyst: Analyst | None, is_latest: bool) -> Cycle:
        """As `look_at`, for a cycle that is over and will not come again."""
        if analyst:
            cycle = self.look_at(cycle, analyst, is_latest)
        self._streaks = match_streaks(cycle, self._streaks)
        if not analyst or not is_latest:
            return cycle
        settled = self._expected.settle(cycle, analyst.pool)
        starting = (each.jobs for each in self._stopped if each.cause.gate is Gate.START)
        self._expected.expect((key_of(job) for jobs in starting for job in jobs), analyst.pool.now)
        return replace(cycle, expected_starts=settled)

    def look_at(self, cycle: Cycle, analyst: Analyst, is_latest: bool) -> Cycle:
        """The cycle with all that the pool adds to it.

        `is_latest`: the pool is the newest that could be had, so it is shown whatever its age.
        """
        pool = analyst.pool
        if not self._trials or self._trials.pool is not pool:
            self._trials = Trials(pool, self._decision)
        gates = Gates(analyst, self._trials, faults_in(cycle, match_streaks(cycle, self._streaks)))
        cycle = _with_schedd_names(cycle, pool)
        cycle = replace(cycle, parallel_jobs=_parallel_jobs(CycleView(cycle, Memory()), analyst))
        seconds = seconds_after(cycle, pool) or 0
        if not is_latest and not (is_of_its_time(cycle, pool) and _is_the_last(cycle, pool)):
            return _with_lasting_causes(cycle, gates)
        self._stopped = stopped_jobs(gates)
        capacity = capacity_of(gates, self._stopped, abs(seconds))
        cycle = replace(
            cycle, capacity=capacity, accounts=cycle.accounts or tuple(_priorities(pool))
        )
        if not is_latest and -seconds > gates.missed.interval + _SLACK:  # others came between
            return _with_lasting_causes(cycle, gates)
        return _with_waiting(cycle, gates, self._stopped)


def _is_the_last(cycle: Cycle, pool: Pool) -> bool:
    """No cycle began between it and the reading of the pool, whose state is of no earlier one."""
    ended = pool.now - (seconds_after(cycle, pool) or 0) + (cycle.duration or 0) + _SLACK
    last = pool.last_cycle or pool.now - pool.config.number("NEGOTIATOR_INTERVAL")
    return ended >= min(last, pool.now)


def _with_waiting(cycle: Cycle, gates: Gates, stopped: list[Stopped]) -> Cycle:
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
    causes: dict[Fit, Counter[Cause]] = {}
    for cause, fit, jobs in stopped:
        causes.setdefault(fit, Counter())[cause] += len(jobs)
    rejections, rejected = [], []
    for rejection, job in _rejected_jobs(cycle, analyst):
        own = causes.get(analyst.fit(job)) if job else None
        rejections.append(replace(rejection, cause=by_weight(own)[0]) if own else rejection)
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


def _unmatched(stopped: list[Stopped], gates: Gates) -> Iterator[Stopped]:
    """A simulated cycle is the next one itself, so the jobs that it matches wait no more."""
    matched = gates.trials.next.matched
    for cause, fit, jobs in stopped:
        if cause is Cause.NEXT_CYCLE:
            jobs = [job for job in jobs if key_of(job) not in matched]
        if jobs:
            yield Stopped(cause, fit, jobs)


def _with_lasting_causes(cycle: Cycle, gates: Gates) -> Cycle:
    """Of a cycle from another time, the pool shows only that no machine of its takes some job."""
    analyst = gates.analyst
    rejections, rejected = [], []
    for rejection, job in _rejected_jobs(cycle, analyst):
        fit = analyst.fit(job) if job and rejection.why is Rejected.NO_MATCH else None
        if job and fit and fit.diagnosis.verdict in FORBIDDING:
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
        verdict = analyst.fit(job).diagnosis.verdict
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
            hold = gates.hold_on(job)
            if hold and OF_A_HOLD[hold] is cause:
                held.setdefault((job.submitter, job.schedd, hold), []).append(job)
    for jobs in held.values():
        yield replace(gates.withheld(jobs[0]), jobs=len(jobs))


def _with_schedd_names(cycle: Cycle, pool: Pool) -> Cycle:
    names = {ad.address: ad.schedd for ad in pool.submitters if ad.address}
    if cycle.origin is not Origin.LOG or not names:
        return cycle
    turns = (
        replace(turn, schedd_name=names.get(turn.schedd or "", turn.schedd_name))
        for turn in cycle.turns
    )
    return replace(cycle, turns=tuple(turns))


def _priorities(pool: Pool) -> Iterator[Account]:
    """These change slowly, unlike the rest of an account."""
    for name in dict.fromkeys(ad.name for ad in pool.submitters):
        if name in pool.accounts:
            yield replace(pool.accounts[name], usage=None, share=None, entitled=None)


def _parallel_jobs(view: CycleView, analyst: Analyst) -> tuple[ParallelJob, ...]:
    """One for each dedicated scheduler in the cycle: the first that names a group, if any does."""
    root = view.groups.get(ROOT)
    if not root:
        return ()
    chosen: dict[str, ParallelJob] = {}
    for job in analyst.parallel_jobs:
        # The log never names the dedicated scheduler while the root group is starved.
        if job.submitter not in view.stories and not is_starved(root):
            continue
        key = group_of(charged_name(job.ad), view.groups)
        group = None if key == ROOT else view.groups[key].name
        earlier = chosen.get(job.submitter)
        if earlier is None or (group and not earlier.group):
            chosen[job.submitter] = ParallelJob(
                job=job.id, submitter=job.submitter, group=group, nodes=job.nodes
            )
    return tuple(chosen.values())
