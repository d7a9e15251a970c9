"""In words: why a job's owner may have no more."""

from collections.abc import Iterator

from negotop.diagnose.findings.quota_chain import Quotas, cut_by_parent
from negotop.diagnose.findings.share_rules import TOO_LITTLE_ROOM
from negotop.diagnose.jobs.gates import Gates
from negotop.diagnose.jobs.trial import Trial
from negotop.engine.concurrency import Full
from negotop.match.objections import objections
from negotop.match.questions import Side
from negotop.model.causes import Cause
from negotop.model.codes import Verdict
from negotop.model.names import ROOT
from negotop.model.observed import Group
from negotop.pool.jobs import Job
from negotop.readable import clip, number, percent, short

_SMALL = 0.1  # of a share, for which one decimal of a percent is too rough


def limit_in_words(gates: Gates, trial: Trial, job: Job, cause: Cause) -> str:
    if cause is Cause.CONCURRENCY_LIMIT:
        return " ".join(map(_concurrency, trial.stop(job).full))
    return _ceiling(gates, trial, job) if cause is Cause.CEILING else _quota(trial, job)


def _concurrency(full: Full) -> str:
    own = f"{full.name.upper()}_LIMIT"
    text = "" if full.knob == own else f"{own} is not set. "
    text += (
        f"{full.knob} is {number(full.most)}, and the job needs "
        f"{number(full.needed)}. Running jobs hold {number(full.before)}"
    )
    if full.taken:
        text += f", and the next cycle would give {number(full.taken)} to jobs ahead of it"
    return f"{text}."


def _ceiling(gates: Gates, trial: Trial, job: Job) -> str:
    census = gates.rivalry.capped(job, trial)
    if not census:
        account = trial.story(job).account
        most, usage = (account.ceiling or 0, account.usage or 0) if account else (0, 0)
        text = f"The ceiling is {trial.view.weight(most)}, however idle the pool is."
        text += f" {_holding(trial, job)}"
        return f"{text} {TOO_LITTLE_ROOM}" if usage < most else text
    caps = [
        objection.clause
        for verdict in (Verdict.REFUSED, Verdict.NEVER_FITS)
        if verdict in census.units
        for objection in objections(census, verdict)
    ]
    cap = max(caps, key=lambda clause: "resourcesinuse" in clause.text.lower())
    whose = "its own Requirements" if cap.side is Side.JOB else "the machines' START"
    return f"There is a cap in {whose}: `{clip(cap.text, 200)}`. {_holding(trial, job)}"


def _holding(trial: Trial, job: Job) -> str:
    story = trial.story(job)
    charged = (story.account and story.account.usage) or 0
    before = (story.turns[0].usage or 0) if story.turns else charged
    text = f"{short(story.name)} holds {trial.view.weight(before)}"
    if story.matched:
        text += f", and would hold {number(trial.holds_after(story))} after the next cycle"
    return f"{text}."


def _quota(trial: Trial, job: Job) -> str:
    group = trial.story(job).group
    assert group
    if group.name != ROOT:
        text = f"It is in {group.name}."
    elif job.parallel:
        text = f"Parallel jobs count as DedicatedScheduler's, in {ROOT}, whatever group they name."
    else:
        text = f"It is in no known group, so it counts in {ROOT}."
    text += f" {Quotas(trial.view).origin(group)}{_beyond_the_quota(group)}."
    text += f" The group holds {number(group.usage)}"
    if (group.final_usage or 0) > (group.usage or 0):
        text += ", and the next cycle would give the rest to jobs ahead of this one"
    return f"{text}."


def _beyond_the_quota(group: Group) -> str:
    if cut_by_parent(group):
        return f", and its parent's quota cuts that to {number(group.cap)}"
    if (group.cap or 0) >= (group.quota or 0) + 1:
        return f", and surplus raises that to {number(group.cap)}"
    if group.accepts_surplus:
        return ", and no surplus is left for it"
    return ", and it takes no surplus"


def share_in_words(trial: Trial, job: Job) -> Iterator[str]:
    turn = trial.story(job).share_turn
    if turn and turn.share is not None and turn.pie is not None:
        share = percent(turn.share) if turn.share >= _SMALL else f"{number(100 * turn.share)}%"
        yield (
            f"A priority of {number(turn.priority)} earns {share} of "
            f"{_pie(trial, job, turn.pie)}, which is {number(turn.share * turn.pie)}."
        )
        yield _holding(trial, job)


def _pie(trial: Trial, job: Job, pie: float) -> str:
    """One that is more than its group's quota would seem to come from nowhere."""
    group, weight = trial.story(job).group, trial.view.weight(pie)
    if group and group.name != ROOT and group.quota is not None and pie >= group.quota + 1:
        return f"the {weight} that its group may hold with surplus"
    return weight
