"""Holds a cycle's waiting jobs against the pool, while the pool is at hand."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from negotop.diagnose.by_submitter import CycleView, Story
from negotop.diagnose.cores.capacity import capacity_of
from negotop.diagnose.cores.free_room import FreeRoom
from negotop.diagnose.jobs.fit_details import in_brief, in_detail
from negotop.diagnose.jobs.from_turns import BUSY_WORDS, LIMIT_WORDS, MISFITS, Outcomes, is_starved
from negotop.match.analysis import FORBIDDING, Analyst
from negotop.model.codes import Hold, Origin, Verdict
from negotop.model.concluded import Memory
from negotop.model.names import ROOT, group_of
from negotop.model.observed import Account, Cycle, Diagnosis, ParallelJob, Withheld
from negotop.moments import epoch_seconds
from negotop.pool.jobs import Job, charged_name
from negotop.pool.slot_ads import name_of
from negotop.pool.state import Pool

FRESH = 300  # seconds for which a saved pool is taken to show where the cores were
_USUAL_DELAY = 20  # no two cycles are closer, so an older reading may be of the one before


def seconds_after(cycle: Cycle, pool: Pool) -> float | None:
    """From the start of the cycle to the reading of the pool."""
    if cycle.origin is Origin.ENGINE:
        return 0
    start = epoch_seconds(cycle.start)
    return None if start is None else pool.now - start


def is_of_its_time(cycle: Cycle, pool: Pool) -> bool:
    seconds = seconds_after(cycle, pool)
    return seconds is not None and -FRESH <= seconds <= FRESH + (cycle.duration or 0)


def examine(cycle: Cycle, analyst: Analyst, is_latest: bool = False) -> Cycle:
    """The cycle with all that the pool adds to it.

    `is_latest`: the pool is the newest that could be had, so it is shown whatever its age.
    """
    cycle = _with_schedd_names(cycle, analyst.pool)
    is_current = is_latest or is_of_its_time(cycle, analyst.pool)
    if is_current and cycle.origin is not Origin.ENGINE:
        accounts = cycle.accounts or tuple(_priorities(analyst.pool))
        cycle = replace(cycle, accounts=accounts, withheld=tuple(_withheld(analyst)))
    view = CycleView(cycle, Memory())
    parallel_jobs = _parallel_jobs(view, analyst)
    if parallel_jobs:
        view = CycleView(replace(cycle, parallel_jobs=parallel_jobs), Memory())
    for story in view.stories.values():
        _diagnose(view, story, analyst, is_current)
    diagnoses = [each for story in view.stories.values() for each in story.diagnoses.values()]
    cycle = replace(view.cycle, diagnoses=tuple(diagnoses))
    return with_capacity(cycle, analyst) if is_current else cycle


def with_capacity(cycle: Cycle, analyst: Analyst) -> Cycle:
    view = CycleView(cycle, Memory())
    outcomes = Outcomes(view)
    for story in view.stories.values():
        story.causes = outcomes.of_submitter(story, outcomes.reasons(story))
    seconds = seconds_after(cycle, analyst.pool) or 0
    is_prompt = cycle.origin is not Origin.COLLECTOR and -_USUAL_DELAY <= seconds <= 0
    free_room = FreeRoom(view, analyst, precedes_the_cycle=is_prompt)
    return replace(cycle, capacity=capacity_of(analyst, free_room, abs(seconds)))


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


def _withheld(analyst: Analyst) -> Iterator[Withheld]:
    """A log says nothing of the jobs that were never offered."""
    counts: Counter[tuple[str, str, Hold]] = Counter()
    for kind in analyst.kinds:
        if kind.hold:
            counts[kind.jobs[0].submitter, kind.jobs[0].schedd, kind.hold] += kind.count
    for (submitter, schedd, hold), jobs in counts.items():
        is_full = hold is Hold.MAX_JOBS_RUNNING
        limit = analyst.holds.policies[schedd].most_running if is_full else None
        yield Withheld(submitter=submitter, schedd=schedd, hold=hold, jobs=jobs, limit=limit)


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


def _diagnose(view: CycleView, story: Story, analyst: Analyst, is_current: bool) -> None:
    """The largest request of each verdict gets the details."""
    undetailed = set(MISFITS)
    for schedd, job in _jobs_in_question(view, story, analyst):
        diagnosis = in_brief(analyst, job)
        if not is_current and diagnosis.verdict not in FORBIDDING:  # the others soon change
            continue
        if diagnosis.verdict in undetailed:
            undetailed.remove(diagnosis.verdict)
            diagnosis = in_detail(analyst, job)
        if diagnosis.verdict is Verdict.FITS and story.turns:
            diagnosis = _with_the_matches(diagnosis, job, view, analyst)
        story.diagnoses[schedd, job.id] = replace(diagnosis, schedd=schedd)


def _with_the_matches(
    diagnosis: Diagnosis, job: Job, view: CycleView, analyst: Analyst
) -> Diagnosis:
    """For a job that was rejected, although the pool shows free slots for it."""
    is_simulated = view.cycle.origin is Origin.ENGINE
    if is_simulated and not analyst.caps:
        return diagnosis
    free = analyst.inventory.each(analyst.fit(job).fits)
    unmatched = (unit for unit in free if name_of(unit.slot) not in view.matched_slots)
    if not is_simulated:  # the others may have been busy at the time
        return replace(diagnosis, were_taken=not any(unmatched))
    left = sum(1 for _ in unmatched)
    barriers = tuple(f"a test of {name}" for name in analyst.caps)
    return replace(diagnosis, passed_over=left, barriers=barriers) if left else diagnosis


def _jobs_in_question(
    view: CycleView, story: Story, analyst: Analyst
) -> Iterator[tuple[str | None, Job]]:
    if not story.turns:
        for sample in analyst.samples(story.name):
            yield sample.schedd, sample
    for rejection in sorted(story.rejections, key=lambda each: -(each.waiting or 0)):
        if rejection.reason in BUSY_WORDS or rejection.reason in LIMIT_WORDS:
            continue
        schedd = view.cycle.turns[rejection.turn].schedd
        job = analyst.find(story.name, rejection.job, schedd)
        if job:
            yield schedd, job
