"""Findings about turns and matches that went wrong."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from negotop.diagnose.by_submitter import CycleView, Story
from negotop.diagnose.findings.log_lines import quote
from negotop.diagnose.memory import Streaks, looping_jobs
from negotop.model.codes import Basis, Code, Level, Stop
from negotop.model.concluded import Finding
from negotop.model.observed import Cycle, Turn
from negotop.readable import count, listing, matches, number, short, span

_FAILS = (
    "the claim or the start may be failing each time. The SchedLog and that machine's StartLog "
    "say why; often START is false on the machine itself, or the schedd cannot reach it"
)
_COMES_BACK = (
    "comes straight back to the queue, as when on_exit_remove is false; the job's own log says why"
)


def rematch_loop(view: CycleView, streaks: Streaks) -> Iterator[Finding]:
    looping = looping_jobs(streaks, view.cycle)
    if not looping:
        return
    firsts = {jobs[0] for jobs in looping.values()}
    latest = {(each.submitter, each.job): each for each in view.cycle.matches if each.job in firsts}
    for submitter, (job, *others) in looping.items():
        match, cycles = latest[submitter, job], streaks[submitter][job]
        text = f"Job {job} of {short(submitter)} has been matched in {cycles} cycles in a row"
        if others:
            text += f" ({count(len(others), 'other job')} too)"
        if match.slot:
            text += f", now to {match.slot}"
        starts = view.cycle.starts
        if any(start.job == job for start in starts or ()):
            text += f". It starts, and then {_COMES_BACK}."
        else:
            text += f". A match is only an offer: {_FAILS}."
            if starts is None:
                text += f" Or the job starts, and then {_COMES_BACK}."
        yield Finding(
            code=Code.REMATCH_LOOP,
            subject=submitter,
            job=job,
            text=text,
            basis=Basis.INFERRED,
            level=Level.FAULT,
            evidence=quote(view.cycle, match),
            figures={"jobs": 1 + len(others), "cycles": cycles},
        )


def schedd_error(view: CycleView, story: Story) -> Iterator[Finding]:
    lost = [turn for turn in story.turns if turn.stop is Stop.ERROR]
    if not lost:
        return
    turn = lost[0]
    where = f" on {turn.schedd_called}" if turn.schedd_called else ""
    yield Finding(
        code=Code.SCHEDD_ERROR,
        subject=story.name,
        text=(
            f"{short(story.name)} lost its turn: the link to its schedd{where} broke after "
            f"{matches(turn.matched)}, and it was ignored for the rest of the cycle. That "
            "schedd's SchedLog says whether it was down, overloaded or refused the negotiator."
        ),
        basis=Basis.OBSERVED,
        level=Level.FAULT,
        evidence=tuple(dict.fromkeys([*turn.evidence[:1], *turn.evidence[-2:]])),
        figures={"matches": turn.matched},
    )


def time_limit(view: CycleView) -> Iterator[Finding]:
    cut = {
        story.name: turn
        for story in view.stories.values()
        for turn in story.turns
        if turn.stop is Stop.DEADLINE
    }
    if not cut:
        return
    users = _who_used_the_time(view.cycle)
    for name, turn in cut.items():
        started = any(each.announced and each.tried for each in view.stories[name].turns)
        fate = "cut short" if started else "skipped"
        limit, seconds = _limit_named(turn)
        yield Finding(
            code=Code.TIME_LIMIT,
            subject=name,
            text=(
                f"{short(name)} was {fate} because {limit} ran out.{users} "
                "Raise that limit, or find out why those jobs are slow to match."
            ),
            basis=Basis.OBSERVED,
            level=Level.WARNING,
            evidence=turn.evidence[-3:],
            figures={"limit": seconds},
        )


def _who_used_the_time(cycle: Cycle) -> str:
    seconds: defaultdict[str, float] = defaultdict(float)
    requests: Counter[str] = Counter()
    for turn in cycle.turns:
        if turn.tried and turn.submitter:
            seconds[turn.submitter] += turn.seconds or 0
            requests[turn.submitter] += turn.tried
    spent = []
    for name in sorted(requests, key=lambda name: (-seconds[name], -requests[name]))[:3]:
        took = span(seconds[name]) if seconds[name] else "under 1 s"
        spent.append(f"{short(name)} ({took}, {number(requests[name])} tries)")
    return f" The time went to {listing(spent)}." if spent else ""


def _limit_named(turn: Turn) -> tuple[str, int | None]:
    """The limit in words, and its seconds."""
    found = re.search(r"MAX_TIME_PER_(\w+) (?:is|of) (\d{1,9})", " ".join(turn.evidence))
    if not found:
        return "a NEGOTIATOR_MAX_TIME_PER_* limit", None
    per = found[1].replace("USER", "SUBMITTER")
    return f"NEGOTIATOR_MAX_TIME_PER_{per} ({found[2]} s)", int(found[2])
