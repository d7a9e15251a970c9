"""Findings about a submitter that was stopped by ordinary competition or by a limit set for it."""

import re
from collections.abc import Iterator
from math import log2

from negotop.explain.outcomes import BUSY_WORDS, LIMIT_WORDS
from negotop.explain.story import Scene, Story
from negotop.model import Finding, Rejection, Turn
from negotop.words import count, listing, matches, number, percent, short, span


def over_share(scene: Scene, story: Story) -> Iterator[Finding]:
    if story.causes[0] != "over-share":
        return
    turn = story.share_turn
    said = next((r for r in story.rejections if r.reason in LIMIT_WORDS), None)
    observed = said or any(t.rank_only or t.stop in ("limit", "no-share") for t in story.turns)
    text = f"{short(story.name)} has reached its fair share"
    if turn and turn.priority and turn.share and turn.usage is not None and (entitled := _entitled(story, turn)):
        factor = f" ({number(turn.priority / turn.factor)} × factor {number(turn.factor)})" if turn.factor else ""
        spent = f", and it got {matches(story.matched)}" if story.matched else ""
        text += (
            f". Priority {number(turn.priority)}{factor} earns {percent(turn.share)} of "
            f"{scene.weight(entitled / turn.share)} = {number(entitled)}; less {number(turn.usage)} in use, "
            f"that leaves {number(max(0, entitled - turn.usage))}{spent}. {_recovery(scene, turn, entitled)}"
        )
    else:
        text += (
            f" (it was number {story.order} in priority order). Its share grows as its past usage fades, "
            "or at once with `condor_userprio -setfactor`."
        )
    if not said and not story.matched and any(r.reason == "no match found" for r in story.rejections):
        text += ' "No match found" here does not mean that its jobs fit nowhere: free slots were not looked at.'
    evidence = (
        *(turn.evidence if turn else ()),
        *_quotes(scene, said or story.largest),
        *story.turns[-1].evidence[-1:],
    )
    yield Finding("over-share", story.name, text, "observed" if observed else "inferred", "info", evidence)


def _entitled(story: Story, turn: Turn) -> float | None:
    if turn.pie is not None and turn.share is not None:
        return turn.pie * turn.share
    return story.account.entitled if story.account else None


def _recovery(scene: Scene, turn: Turn, entitled: float) -> str:
    """When its priority will earn it one more slot, if the others' priorities stay as they are."""
    assert turn.priority and turn.share and turn.usage is not None
    half_life = scene.setting("PRIORITY_HALFLIFE")
    usage = max(turn.usage, turn.final_usage or 0, entitled)
    needed_share = turn.share * (usage + 1) / entitled
    if needed_share >= 1 or turn.share >= 1 or not turn.factor:
        return "It gets more only as others want less."
    real = turn.priority / turn.factor
    needed = real * (1 / needed_share - 1) / (1 / turn.share - 1)
    if max(usage, 0.5) < needed < real:
        half_lives = log2((real - usage) / (needed - usage))
        wait = span(half_lives * half_life) if half_life else f"{number(half_lives)} × PRIORITY_HALFLIFE"
        return f"At this usage its priority recovers enough for one more in about {wait}."
    period = f"a half-life of {span(half_life)}" if half_life else "the half-life PRIORITY_HALFLIFE"
    return f"Its priority recovers only once it uses less, with {period}; a lower factor helps at once."


def pool_busy(scene: Scene, story: Story) -> Iterator[Finding]:
    said = next((r for r in story.rejections if r.reason in BUSY_WORDS), None)
    if story.causes[0] != "busy" and not (said and story.causes[0] == "over-share"):
        return
    diagnosis = next((d for d in story.diagnoses.values() if d.verdict in ("busy", "fits")), None)
    name = short(story.name)
    if said:
        text = (
            f"Slots that suit {name}'s jobs are running other people's, and may not be preempted: that is all "
            f'that "{said.reason}" means. Its jobs start as those end, or sooner if PREEMPTION_REQUIREMENTS allows.'
        )
    elif scene.cycle.submitter_ads == 1 and not diagnosis:
        text = f"{name} is the only submitter and has the whole pool. Its other jobs start as running ones end."
    else:
        text = (
            f"Every slot that suits {name}'s jobs is in use or went to an earlier match. They start as those free up."
        )
    if diagnosis:
        text += f" {count(diagnosis.if_drained or diagnosis.willing, 'slot')} could run job {diagnosis.job}."
    yield Finding("pool-busy", story.name, text, "observed" if said else "inferred", "info", _quotes(scene, said))


def no_match(scene: Scene, story: Story) -> Iterator[Finding]:
    if story.causes[0] != "no-match" or not (rejection := story.largest):
        return
    text = f"No slot matched {short(story.name)}'s job {rejection.job}"
    if (others := (rejection.waiting or 1) - 1) > 0:
        text += f" and the {number(others)} like it"
    if diagnosis := scene.diagnosis(rejection):
        text += (
            f", yet the pool has {count(diagnosis.free, 'free slot')} for it. They went to others in this cycle, "
            "or were busy then."
        )
    else:
        text += (
            ". The log cannot say whether suitable machines are busy, refuse the job, or do not exist. "
            f"negotop can with --pool, and so can `condor_q -better-analyze {rejection.job}`."
        )
    yield Finding("no-match", story.name, text, "observed", "info", _quotes(scene, rejection))


def concurrency_limit(scene: Scene, story: Story) -> Iterator[Finding]:
    stopped = [r for r in story.rejections if r.reason.startswith("concurrency limit")]
    if "concurrency-limit" not in story.causes or not stopped:
        return
    names = sorted({name for r in stopped for name in re.split(r"[, ]+", r.reason)[2:-1]})
    knobs = [f"{name.upper()}_LIMIT" for name in names]
    maximums = [scene.cycle.settings.get(knob) for knob in knobs]
    limits = listing([f"{name} ({most})" if most else name for name, most in zip(names, maximums, strict=True)])
    jobs = sum(rejection.waiting or 0 for rejection in stopped)
    text = (
        f"{count(jobs, 'job') if jobs else 'Jobs'} of {short(story.name)} ran into the concurrency limit "
        f"{limits or 'that they name'}, so no slot was looked at. They start as jobs that hold it end, "
        f"or when {listing(knobs) or 'it'} is raised."
    )
    yield Finding("concurrency-limit", story.name, text, "observed", "info", _quotes(scene, *stopped[:3]))


def ceiling(scene: Scene, story: Story) -> Iterator[Finding]:
    if story.causes[0] == "ceiling":
        most = story.account.ceiling if story.account else None
        text = (
            f"{short(story.name)} is at its ceiling{f' of {scene.weight(most)}' if most and most > 0 else ''}, so it "
            f"gets no more, however idle the pool is. `condor_userprio -setceiling {story.name} -1` lifts it."
        )
        evidence = tuple(line for turn in story.last_turns if turn.stop == "ceiling" for line in turn.evidence[-1:])
        yield Finding("ceiling", story.name, text, "observed", "info", evidence)


def _quotes(scene: Scene, *rejections: Rejection | None) -> tuple[str, ...]:
    return tuple(line for rejection in rejections if rejection for line in scene.cycle.quote(rejection))
