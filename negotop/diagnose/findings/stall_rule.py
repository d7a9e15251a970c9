"""The finding about a cycle that took far longer than usual, and what it waited for."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from negotop.diagnose.by_submitter import CycleView
from negotop.diagnose.timing import USUAL_INTERVAL
from negotop.model.codes import Basis, Code, Level, Origin
from negotop.model.concluded import Finding
from negotop.model.names import schedd_of
from negotop.model.observed import Cycle
from negotop.readable import count, short, span, squeeze

_KEPT, _FEWEST = 30, 3  # cycles, from which the usual duration is taken
_SHORTEST, _TIMES_THE_USUAL = 20, 5
_TIMES_THE_SLOWEST = 10
_INTERVALS = 5  # so long a cycle is a stall even where others have been slow
_SILENCE = 3  # seconds between two lines
_DAY = 86400
_STAMPED = re.compile(r"(?m)^(?:.{0,24}?(\d\d):(\d\d):(\d\d)|\(?(\d{10})\b).*")
_GAVE_UP_ON = re.compile(r"(?:Timeout when prefetching from|Failed to connect to .*?) ?(<[^>]+>)")
_PREFETCH = re.compile(r"Starting prefetch (?:round|negotiation for (\S+)\.)")
_OF_THE_COLLECTOR = re.compile(r"Phase 1:|Getting .* ads")
_COLLECTOR = "the collector"


class _Silence(NamedTuple):
    seconds: int
    at: int  # where the line before it begins
    before: str
    after: str


def recent_durations(view: CycleView, findings: Iterable[Finding]) -> tuple[float, ...]:
    """A wait for a daemon that hangs does not become usual, however long it goes on."""
    cycle, earlier = view.cycle, view.memory.durations
    stalls = (each.subject for each in findings if each.code is Code.STALLED)
    was_held_up = any(subject and subject not in view.stories for subject in stalls)
    if cycle.duration is None or not cycle.complete or was_held_up:
        return earlier
    return (*earlier, cycle.duration)[-_KEPT:]


def _least_stall(view: CycleView, usual: float | None) -> float:
    """In seconds. Where cycles vary much, one that is merely among the slow ones is no news."""
    memory = view.memory
    interval = view.timing.interval or max(memory.pauses, default=USUAL_INTERVAL)
    if usual is None:
        return _INTERVALS * max(interval, USUAL_INTERVAL)
    unheard_of = min(_INTERVALS * interval, _TIMES_THE_SLOWEST * max(memory.durations))
    return max(_SHORTEST, _TIMES_THE_USUAL * usual, unheard_of)


def stalled(view: CycleView) -> Iterator[Finding]:
    cycle, earlier = view.cycle, view.memory.durations
    if cycle.origin is Origin.ENGINE or (cycle.duration or 0) < _SHORTEST:
        return
    usual = median(earlier) if len(earlier) >= _FEWEST else None
    if (cycle.duration or 0) < _least_stall(view, usual):
        return
    assert cycle.duration
    text = f"The cycle took {span(cycle.duration)}"
    if usual is not None:
        text += f", where {span(usual) if usual else 'under 1 s'} is usual"
    silences = sorted(_silences(cycle.text), reverse=True)
    subject, cause = _cause(cycle, silences)
    yield Finding(
        code=Code.STALLED,
        subject=subject,
        text=f"{text}. {cause} Every waiting job waited for it.",
        basis=Basis.OBSERVED,
        level=Level.WARNING,
        evidence=tuple(squeeze(line) for each in silences[:1] for line in each[2:]),
        figures={"seconds": cycle.duration, "usual": usual},
    )


def _cause(cycle: Cycle, silences: list[_Silence]) -> tuple[str | None, str]:
    """The daemon that it waited for, if any, and a sentence."""
    half = (cycle.duration or 0) / 2
    waits: Counter[str | None] = Counter()
    for silence in silences:
        waits[_waited_for(cycle, silence)] += silence.seconds
    for whom, seconds in waits.most_common(1):
        if whom and seconds >= half:
            called = whom if whom == _COLLECTOR else f"the schedd {whom}"
            return (
                whom,
                f"It spent {span(seconds)} waiting for {called}, whose own log may say why.",
            )
    busy: Counter[str] = Counter()
    for turn in cycle.turns:
        busy[turn.submitter] += round(turn.seconds or 0)
    for name, seconds in busy.most_common(1):
        tries = sum(turn.tried for turn in cycle.turns if turn.submitter == name)
        if seconds >= half and tries:
            return name, f"It spent {span(seconds)} on {count(tries, 'request')} of {short(name)}."
    if silences and silences[0].seconds >= half:
        return None, f"The log is silent for {span(silences[0].seconds)}, and does not show why."
    return None, "The log shows no one thing that it waited for."


def _silences(text: str) -> Iterator[_Silence]:
    for before, after in pairwise(_STAMPED.finditer(text)):
        seconds = (_seconds_at(after) - _seconds_at(before)) % _DAY
        if _SILENCE <= seconds < _DAY / 2:
            yield _Silence(seconds, before.start(), before[0], after[0])


def _seconds_at(line: re.Match[str]) -> int:
    hours, minutes, seconds, since_the_epoch = (int(each or 0) for each in line.groups())
    return since_the_epoch or (hours * 60 + minutes) * 60 + seconds


def _waited_for(cycle: Cycle, silence: _Silence) -> str | None:
    gave_up = _GAVE_UP_ON.search(silence.after)
    if gave_up:
        address = schedd_of(gave_up[1])
        return next((each.schedd_called for each in cycle.turns if each.schedd == address), address)
    if _OF_THE_COLLECTOR.search(silence.before):
        return _COLLECTOR
    for turn in cycle.turns:
        if turn.announced and turn.at <= silence.at < turn.until:
            is_matching = " Request " in silence.before
            return None if is_matching else turn.schedd_called
    return _still_prefetching(cycle, silence)


def _still_prefetching(cycle: Cycle, silence: _Silence) -> str | None:
    """The log does not say who answers a prefetch, so it tells only if one schedd was asked.

    A schedd is asked about one submitter at a time, so the next question is to the slow one.
    Failing that, it is the one that did not answer negotop either.
    """
    round_began = cycle.text.rfind("Starting prefetch round", 0, silence.at + len(silence.before))
    round_ended = cycle.text.find("Prefetch summary", max(0, round_began))
    if round_began < 0 or round_ended < silence.at:
        return None
    later = _PREFETCH.findall(cycle.text, silence.at + len(silence.before), round_ended)
    asked = later or _PREFETCH.findall(cycle.text, round_began, round_ended)
    schedds = {
        turn.schedd_called for turn in cycle.turns if turn.submitter in asked and turn.schedd
    }
    if len(schedds) > 1:
        schedds.intersection_update(cycle.silent_schedds)
    return schedds.pop() if len(schedds) == 1 else None
