"""What a cycle is known by when it comes again, from another log or recording."""

import zlib
from datetime import datetime, timedelta
from typing import NamedTuple

import msgspec

from negotop.model.codes import Origin, State
from negotop.model.observed import Cycle

UNKNOWN_TIME = -1.0


class Mark(NamedTuple):
    """The fields are columns of the table `marks`."""

    start: float  # seconds since the year 1, on the log's clock
    fold: int | None
    duration: float | None
    is_whole: bool
    follows_break: bool
    negotiator: str | None
    size: int
    decisions: int  # a digest of them, the same with a MatchLog or a pool as without
    first_answer: str | None
    last_answer: str | None

    @property
    def moment(self) -> datetime | None:
        return moment_of(self.start)

    @property
    def end(self) -> float:
        return self.start + (self.duration or 0)


def mark_of(cycle: Cycle) -> Mark:
    turns = [(turn.submitter, turn.schedd, turn.tried) for turn in cycle.turns if turn.announced]
    matches = [(match.job, match.slot) for match in cycle.matches]
    decisions = msgspec.json.encode((cycle.slots, cycle.submitter_ads, turns, matches))
    answers = [f"{each.job} {each.slot}" for each in (*cycle.matches[:1], *cycle.matches[-1:])]
    answers = answers or [each.job for each in (*cycle.rejections[:1], *cycle.rejections[-1:])]
    return Mark(
        start=seconds_of(cycle.start),
        fold=cycle.fold,
        duration=cycle.duration,
        is_whole=cycle.state is not State.PARTIAL and cycle.origin is not Origin.COLLECTOR,
        follows_break=cycle.follows_break,
        negotiator=cycle.negotiator if cycle.origin is Origin.LOG else None,
        size=len(cycle.text),
        decisions=zlib.crc32(decisions),
        first_answer=answers[0] if answers else None,
        last_answer=answers[-1] if answers else None,
    )


def are_twins(one: Mark, other: Mark) -> bool:
    """Whether they are the same cycle, or one is part of the other."""
    if one.is_whole and other.is_whole:
        return int(one.start) == int(other.start) and one.decisions == other.decisions
    if one.is_whole or other.is_whole:
        whole, part = (one, other) if one.is_whole else (other, one)
        return int(whole.start) <= part.start < int(whole.end) + 1
    if int(one.start) != int(other.start):
        return False
    # The two halves of a cycle that a rotation cut may be in the same second.
    share_an_end = one.first_answer == other.first_answer or one.last_answer == other.last_answer
    return share_an_end or not one.first_answer or not other.first_answer


def is_fuller(one: Mark, other: Mark) -> bool:
    return not other.is_whole and _fullness(one) > _fullness(other)


def _fullness(mark: Mark) -> tuple[bool, bool, int]:
    return mark.is_whole, mark.first_answer is not None, mark.size


def seconds_of(moment: datetime | None) -> float:
    return (moment - datetime.min).total_seconds() if moment else UNKNOWN_TIME


def moment_of(seconds: float) -> datetime | None:
    return datetime.min + timedelta(seconds=seconds) if seconds >= 0 else None
