"""Findings about turns and matches that went wrong."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import filterfalse
from operator import attrgetter

from negotop.explain.story import Scene, Story
from negotop.model import DEDICATED, Cycle, Finding
from negotop.words import count, listing, number, short, span

LOOP = 3  # cycles running
_WHICH_JOB, _IS_OFFLINE = attrgetter("job", "submitter"), attrgetter("offline")


def match_streaks(scene: Scene) -> dict[tuple[str | None, str | None], int]:
    """For each job matched in this cycle, in how many cycles running that has happened."""
    before = scene.memory.matched
    streaks = dict.fromkeys(map(_WHICH_JOB, filterfalse(_IS_OFFLINE, scene.cycle.matches)), 1)
    for job in streaks.keys() & before.keys():
        streaks[job] = before[job] + 1
    return streaks


def rematch_loop(scene: Scene, streaks: dict[tuple[str | None, str | None], int]) -> Iterator[Finding]:
    looping: dict[str, list[str]] = {}
    for (job, submitter), cycles in streaks.items():
        # A parallel job rightly gathers its nodes over many cycles.
        if cycles >= LOOP and job and submitter and not submitter.startswith(DEDICATED):
            looping.setdefault(submitter, []).append(job)
    if not looping:
        return
    firsts = {jobs[0] for jobs in looping.values()}
    latest = {(match.job, match.submitter): match for match in scene.cycle.matches if match.job in firsts}
    for submitter, jobs in looping.items():
        match = latest[jobs[0], submitter]
        others = f" ({count(len(jobs) - 1, 'other job')} too)" if len(jobs) > 1 else ""
        text = (
            f"Job {jobs[0]} of {short(submitter)} has been matched in {streaks[jobs[0], submitter]} cycles running"
            f"{others}{f', now to {match.slot}' if match.slot else ''}. A match is only an offer: the claim or the "
            "start must be failing each time. The SchedLog and that machine's StartLog say why; often START is "
            "false on the machine itself, or the schedd cannot reach it."
        )
        yield Finding("rematch-loop", submitter, text, "inferred", "fault", scene.cycle.quote(match))


def schedd_error(scene: Scene, story: Story) -> Iterator[Finding]:
    for turn in [turn for turn in story.turns if turn.stop == "error"][:1]:
        where = f" at {turn.schedd}" if turn.schedd else ""
        text = (
            f"{short(story.name)} lost its turn: the link to its schedd{where} broke after "
            f"{count(turn.matched, 'match', 'matches')}, and it was ignored for the rest of the cycle. "
            "That schedd's SchedLog says whether it was down, overloaded or refused the negotiator."
        )
        evidence = tuple(dict.fromkeys([*turn.evidence[:1], *turn.evidence[-2:]]))
        yield Finding("schedd-error", story.name, text, "observed", "fault", evidence)


def time_limit(scene: Scene) -> Iterator[Finding]:
    cut = [(story, turn) for story in scene.stories.values() for turn in story.turns if turn.stop == "deadline"]
    users = _who_used_the_time(scene.cycle) if cut else ""
    for story, turn in {story.name: (story, turn) for story, turn in cut}.values():
        started = any(earlier.announced and earlier.tried for earlier in story.turns)
        knob, seconds = _limit_named(turn.evidence)
        limit = f"{knob} ({seconds} s)" if seconds else "a NEGOTIATOR_MAX_TIME_PER_* limit"
        text = (
            f"{short(story.name)} was {'cut short' if started else 'skipped'} because {limit} ran out.{users} "
            "Raise that limit, or find out why those jobs are slow to match."
        )
        yield Finding("time-limit", story.name, text, "observed", "warning", turn.evidence[-3:])


def _who_used_the_time(cycle: Cycle) -> str:
    seconds: Counter[str] = Counter()
    requests: Counter[str] = Counter()
    for turn in cycle.turns:
        if turn.tried and turn.submitter:
            seconds.update({turn.submitter: turn.seconds or 0})
            requests[turn.submitter] += turn.tried
    top = sorted(requests, key=lambda name: (-seconds[name], -requests[name]))[:3]
    spent = [
        f"{short(n)} ({span(seconds[n]) if seconds[n] else 'under 1 s'}, {number(requests[n])} tries)" for n in top
    ]
    return f" The time went to {listing(spent)}." if spent else ""


def _limit_named(evidence: tuple[str, ...]) -> tuple[str, str]:
    found = re.search(r"MAX_TIME_PER_(\w+) (?:is|of) (\d+)", " ".join(evidence))
    return (f"NEGOTIATOR_MAX_TIME_PER_{found[1].replace('USER', 'SUBMITTER')}", found[2]) if found else ("", "")
