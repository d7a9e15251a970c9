"""Findings about a submitter that ordinary competition stopped, or a limit set for it."""

import re
from collections.abc import Iterator
from math import log2

from negotop.diagnose.by_submitter import CycleView, Story
from negotop.diagnose.findings.log_lines import quote
from negotop.model.causes import (
    Cause,
)
from negotop.model.codes import Basis, Code, Rejected, Stop, Verdict
from negotop.model.concluded import Finding, jobs_by_cause
from negotop.model.observed import Turn
from negotop.readable import count, listing, matches, number, percent, short, span

_SET_BY = " `condor_userprio` sets it."
TOO_LITTLE_ROOM = (
    "It gets no turn while the room under its ceiling is less than the pool's smallest slot, and "
    "a partitionable slot counts with all its free cores."
)


def over_share(view: CycleView, story: Story) -> Iterator[Finding]:
    if story.outcome is not Cause.OVER_SHARE:
        return
    turn = story.share_turn or Turn(submitter=story.name)
    entitled = _entitled(story, turn)
    said = next((each for each in story.rejections if each.why.is_for_a_limit), None)
    was_stopped = any(
        each.rank_only or each.stop in (Stop.LIMIT, Stop.NO_SHARE) for each in story.turns
    )
    text = f"{short(story.name)} has reached its fair share"
    text += _arithmetic(view, story, turn, entitled)
    has_no_match = any(each.why is Rejected.NO_MATCH for each in story.rejections)
    if has_no_match and not said and not story.matched:
        text += (
            ' "No match found" here does not mean that its jobs fit nowhere: free slots were not '
            "looked at."
        )
    yield Finding(
        code=Code.OVER_SHARE,
        subject=story.name,
        text=text,
        basis=Basis.OBSERVED if said or was_stopped else Basis.INFERRED,
        evidence=(
            *turn.evidence,
            *quote(view.cycle, said or story.largest),
            *(line for last in story.turns[-1:] for line in last.evidence[-1:]),
        ),
        figures={
            "order": story.order,
            "priority": turn.priority,
            "factor": turn.factor,
            "share": turn.share,
            "entitled": entitled,
            "usage": turn.usage,
            "matches": story.matched,
        },
    )


def _entitled(story: Story, turn: Turn) -> float | None:
    if turn.pie is not None and turn.share is not None:
        return turn.pie * turn.share
    return story.account.entitled if story.account else None


def _arithmetic(view: CycleView, story: Story, turn: Turn, entitled: float | None) -> str:
    if not turn.priority or not turn.share or turn.usage is None or not entitled:
        place = f" (it was number {story.order} in priority order)" if story.order else ""
        return f"{place}. Its share grows as its past usage fades."
    text = f". Priority {number(turn.priority)}"
    if turn.factor:
        text += f" ({number(turn.priority / turn.factor)} × factor {number(turn.factor)})"
    text += (
        f" earns {percent(turn.share)} of {view.weight(entitled / turn.share)} = "
        f"{number(entitled)}; less {number(turn.usage)} in use, that leaves "
        f"{number(max(0, entitled - turn.usage))}"
    )
    if story.matched:
        text += f", and it got {matches(story.matched)}"
    return f"{text}. {_recovery(view, turn, entitled)}"


def _recovery(view: CycleView, turn: Turn, entitled: float) -> str:
    """When its priority will earn it one more slot, if the others' priorities stay as they are."""
    assert turn.priority and turn.share and turn.usage is not None
    half_life = view.setting("PRIORITY_HALFLIFE")
    usage = max(turn.usage, turn.final_usage or 0, entitled)
    needed_share = turn.share * (usage + 1) / entitled
    if needed_share >= 1 or turn.share >= 1 or not turn.factor:
        return "It gets more only as others want less."
    real = turn.priority / turn.factor
    needed = real * (1 / needed_share - 1) / (1 / turn.share - 1)
    if max(usage, 0.5) < needed < real:
        half_lives = log2((real - usage) / (needed - usage))
        if half_life:
            wait = span(half_lives * half_life)
        else:
            wait = f"{number(half_lives)} × PRIORITY_HALFLIFE"
        return f"At this usage its priority recovers enough for one more in about {wait}."
    period = f"a half-life of {span(half_life)}" if half_life else "the half-life PRIORITY_HALFLIFE"
    return f"Its priority recovers only once it uses less, with {period}."


def pool_busy(view: CycleView, story: Story) -> Iterator[Finding]:
    if story.outcome not in (Cause.BUSY, Cause.OVER_SHARE):
        return
    said = next((each for each in story.rejections if each.why.is_for_busy_slots), None)
    if not said and (story.outcome is Cause.OVER_SHARE or view.cycle.was_full):
        return
    fitting = [
        diagnosis
        for diagnosis in story.diagnoses.values()
        if diagnosis.verdict in (Verdict.BUSY, Verdict.FITS)
    ]
    name = short(story.name)
    is_alone = view.cycle.submitter_ads == 1 and not fitting and not view.has_pool
    if said:
        text = (
            f"The slots that suit {name}'s jobs are running other people's, and may not be "
            f'preempted: that is all that "{said.reason}" means.'
        )
    elif story.matched and is_alone:
        text = f"{name} got {matches(story.matched)}, and no slot was left for it in that cycle."
    elif is_alone:
        text = f"{name} is the only submitter and has the whole pool."
    else:
        text = (
            f"Every slot that suits {name}'s jobs is in use, or was matched to another job first."
        )
    suitable = None
    if fitting and fitting[0].verdict is Verdict.BUSY:
        suitable = fitting[0].if_drained or fitting[0].willing
        text += f" {count(suitable, 'slot')} could run job {fitting[0].job}."
    yield Finding(
        code=Code.POOL_BUSY,
        subject=story.name,
        text=text,
        basis=Basis.OBSERVED if said else Basis.INFERRED,
        evidence=quote(view.cycle, said),
        figures={"suitable": suitable},
    )


def no_match(view: CycleView, story: Story) -> Iterator[Finding]:
    if story.outcome is not Cause.NO_MATCH:
        return
    rejection = story.largest
    if not rejection or view.is_unexamined:
        return
    text = f"No slot matched {short(story.name)}'s job {rejection.job}"
    if rejection.waiting and rejection.waiting > 1:
        text += f" and the {number(rejection.waiting - 1)} like it"
    diagnosis = view.diagnosis(rejection)
    if diagnosis:
        text += (
            f", yet the pool has {count(diagnosis.free, 'free slot')} for it. That may have "
            "changed since the cycle; `negotop why` tells what stops the job now."
        )
    else:
        text += (
            ". The log cannot say whether suitable machines are busy, refuse the job, or do not "
            f"exist. While the job waits, `negotop why {rejection.job}` with --pool can, and so "
            f"can `condor_q -better-analyze {rejection.job}`."
        )
    yield Finding(
        code=Code.NO_MATCH,
        subject=story.name,
        text=text,
        basis=Basis.OBSERVED,
        evidence=quote(view.cycle, rejection),
        figures={"jobs": rejection.waiting, "free": diagnosis.free if diagnosis else None},
    )


def concurrency_limit(view: CycleView, story: Story) -> Iterator[Finding]:
    if Cause.CONCURRENCY_LIMIT not in story.causes:
        return
    stopped = [each for each in story.rejections if each.why is Rejected.CONCURRENCY_LIMIT]
    names = {name for each in stopped for name in re.split(r"[, ]+", each.reason)[2:-1]}
    jobs = jobs_by_cause(story.records).get(Cause.CONCURRENCY_LIMIT)
    figures: dict[str, float | None] = {"jobs": jobs}
    limits, knobs = [], []
    for name in sorted(names):
        knob = f"{name.upper()}_LIMIT"
        most = view.cycle.settings.get(knob)
        limits.append(f"{name} ({most})" if most else name)
        knobs.append(knob)
        figures[knob] = view.setting(knob)
    who = count(jobs, "job") if jobs else "Jobs"
    yield Finding(
        code=Code.CONCURRENCY_LIMIT,
        subject=story.name,
        text=(
            f"{who} of {short(story.name)} ran into the concurrency limit "
            f"{listing(limits) or 'that they name'}, so no slot was looked at. "
            f"{listing(knobs) or 'A _LIMIT knob'} sets it."
        ),
        basis=Basis.OBSERVED,
        evidence=quote(view.cycle, *stopped[:3]),
        figures=figures,
    )


def ceiling(view: CycleView, story: Story) -> Iterator[Finding]:
    if story.outcome is not Cause.CEILING:
        return
    most = story.account.ceiling if story.account else None
    ceiling = f"its ceiling of {view.weight(most)}" if most and most > 0 else "its ceiling"
    stopped = [turn for turn in story.last_turns if turn.stop is Stop.CEILING]
    usage = stopped[0].usage if stopped else None
    if not stopped and (most is None or most < 0):
        text = (
            f"{short(story.name)} has reached a cap on SubmitterUserResourcesInUse or "
            "SubmitterGroupResourcesInUse. `negotop why` shows the clause."
        )
    elif story.matched or (most and usage is not None and usage >= most):
        text = f"{short(story.name)} is at {ceiling}, so it gets no more, however idle the pool is."
        text += _SET_BY
    else:
        text = f"{short(story.name)} is stopped by {ceiling}. {TOO_LITTLE_ROOM}{_SET_BY}"
    yield Finding(
        code=Code.CEILING,
        subject=story.name,
        text=text,
        basis=Basis.OBSERVED,
        evidence=tuple(line for turn in stopped for line in turn.evidence[-1:]),
        figures={"ceiling": most},
    )
