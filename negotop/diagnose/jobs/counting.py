"""A cycle's waiting jobs and rejections, counted by cause."""

from collections import Counter

from negotop.diagnose.by_submitter import CycleView
from negotop.diagnose.jobs.from_turns import CONTENT, HOLDS, MISFITS, OF_THE_JOB, Outcomes
from negotop.match.analysis import Analyst
from negotop.model.capacity import Backlog
from negotop.model.codes import Cause
from negotop.model.concluded import Explained, Standing

# With the pool at hand these are counted job by job, and so stand for no other job.
_BARRING = (
    Cause.NEVER_FITS,
    Cause.REFUSED,
    Cause.DRAINING,
    Cause.OFFLINE,
    Cause.BROKEN,
    Cause.EXCLUDED,
    Cause.DEFERRED,
    Cause.COOLING_DOWN,
)


def barred_jobs(analyst: Analyst) -> dict[str, dict[Cause, int]]:
    """By submitter. A log never shows them while their owner gets no turn."""
    barred: dict[str, dict[Cause, int]] = {}
    for kind in analyst.kinds:
        cause = HOLDS[kind.hold] if kind.hold else MISFITS.get(kind.fit.diagnosis.verdict)
        if cause and (kind.hold or cause in _BARRING):
            counts = barred.setdefault(kind.jobs[0].submitter, {})
            counts[cause] = counts.get(cause, 0) + kind.count
    return barred


def waiting_by_cause(explained: Explained) -> Counter[Cause]:
    capacity = explained.cycle.capacity
    counts: Counter[Cause] = Counter()
    for standing in explained.submitters:
        counts += _waiting_of(standing, capacity.backlogs.get(standing.name) if capacity else None)
    return counts


def _waiting_of(standing: Standing, backlog: Backlog | None) -> Counter[Cause]:
    """Each job once: by what bars it, by its own rejection, or by what stopped its owner."""
    known = list(backlog.barred.items()) if backlog else []
    rejected = [each for each in standing.reasons if not (backlog and each.cause in _BARRING)]
    known += [(each.cause, each.jobs or 0) for each in rejected]
    counts: Counter[Cause] = Counter()
    left = standing.waiting or 0
    for cause, jobs in known:
        counts[cause] += min(jobs, left)
        left -= min(jobs, left)
    counts[_of_untried_jobs(standing, backlog)] += left
    return counts


def _of_untried_jobs(standing: Standing, backlog: Backlog | None) -> Cause:
    """What is known of some jobs alone says nothing of the others."""
    of_some = {*_BARRING, *(backlog.barred if backlog else ())}
    if standing.reasons:
        of_some |= {*OF_THE_JOB, Cause.NO_MATCH}
    cause = next((each for each in standing.causes if each not in of_some), Cause.UNKNOWN)
    return Cause.UNKNOWN if cause in CONTENT and cause is not Cause.NEXT_CYCLE else cause


def rejections_by_cause(explained: Explained) -> Counter[Cause]:
    """One for each `Rejected` line, those that a later spin overtook included."""
    view = CycleView(explained.cycle, explained.recalled)
    outcomes = Outcomes(view)
    return Counter(
        outcomes.of_rejection(view.stories[rejection.submitter], rejection)
        for rejection in explained.cycle.rejections
    )
