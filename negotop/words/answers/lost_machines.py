"""Whether the log shows that machines have just gone missing, as when a collector restarts."""

from collections import Counter, deque
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from negotop.classad.classads import Ad, number
from negotop.model.answers import Answer
from negotop.model.causes import Cause, Gate
from negotop.model.observed import Cycle
from negotop.moments import epoch_seconds
from negotop.pool.slot_ads import is_dynamic, is_partitionable
from negotop.pool.state import Pool
from negotop.readable import clock, count

_LATELY = timedelta(minutes=15)  # three times as long as a machine usually takes to report
_NEWS = 0.2  # of the slots; pilots come and go in smaller numbers
_OF_ALL_MACHINES = (Cause.NEVER_FITS, Cause.REFUSED)


class _Count(NamedTuple):
    start: datetime
    slots: int


class SlotCounts:
    """How many slots the negotiator got in each of its last cycles."""

    def __init__(self) -> None:
        self._counts: deque[_Count] = deque()
        self._failed_at: datetime | None = None  # the last cycle that got no ads at all

    def add(self, cycle: Cycle) -> None:
        if not cycle.start:
            return
        if cycle.trouble:
            self._failed_at = cycle.start
        elif cycle.slots is not None:
            self._counts.append(_Count(cycle.start, cycle.slots))
        # The last count from before is kept, since no cycle may have got any ads for a while.
        while len(self._counts) > 1 and self._counts[1].start < cycle.start - _LATELY:
            self._counts.popleft()

    def in_doubt(self, answer: Answer, pool: Pool) -> Answer:
        """That no machine can run a job is not known while some are missing."""
        causes = [answer.cause, *(answer.jobs or ())]
        is_of_the_machines = any(
            isinstance(each, Cause) and each.gate is Gate.MACHINES for each in causes
        )
        loss = self._loss(pool) if is_of_the_machines and answer.from_pool else None
        if not loss:
            return answer
        jobs: Counter[Cause] = Counter()
        for cause, waiting in (answer.jobs or {}).items():
            jobs[Cause.UNKNOWN if cause in _OF_ALL_MACHINES else cause] += waiting
        return replace(
            answer,
            cause=Cause.UNKNOWN if answer.cause in _OF_ALL_MACHINES else answer.cause,
            lines=(loss, *answer.lines),
            jobs=answer.jobs and dict(jobs),
            remedies=(),
        )

    def _loss(self, pool: Pool) -> str | None:
        """In words, if the pool still lacks them."""
        if not self._counts:
            return None
        sees_a_part = bool(pool.config.text("NEGOTIATOR_SLOT_CONSTRAINT"))
        left = self._counts[-1].slots if sees_a_part else len(pool.slots)
        return self._since_the_failure(left, pool) or self._since_the_peak(left, pool)

    def _since_the_failure(self, left: int, pool: Pool) -> str | None:
        failed_at = self._failed_at
        earlier = [each for each in self._counts if failed_at and each.start < failed_at]
        if not earlier:
            return None
        before = earlier[-1]
        usual = min(_dynamic_slots_ended(pool, before), before.slots * _NEWS)
        return _in_words(before, left, failed_at) if before.slots - left > usual else None

    def _since_the_peak(self, left: int, pool: Pool) -> str | None:
        """After a large fall, even the last few that have not come back are missed."""
        peak = max(reversed(self._counts), key=lambda each: each.slots)
        lowest = min(left, *(each.slots for each in self._counts if each.start >= peak.start))
        expected = peak.slots - _dynamic_slots_ended(pool, peak)
        is_lost = left < expected and expected - lowest >= peak.slots * _NEWS
        return _in_words(peak, left, None) if is_lost else None


def _dynamic_slots_ended(pool: Pool, since: _Count) -> float:
    """The most by which the machines that are still there can have lowered the count."""
    moment = epoch_seconds(since.start) or 0
    parents = filter(is_partitionable, pool.slots)
    before = sum(_most_children(parent, moment) for parent in parents)
    return max(0, before - sum(map(is_dynamic, pool.slots)))


def _most_children(parent: Ad, moment: float) -> float:
    children = number(parent, "numdynamicslots")
    if number(parent, "numdynamicslotstime", moment) < moment:  # when that number last changed
        return children
    cores = number(parent, "totalslotcpus", number(parent, "cpus") + children)
    return max(children, min(cores, number(parent, "jobstarts", cores)))


def _in_words(before: _Count, left: int, failed_at: datetime | None) -> str:
    text = (
        "This answer is not certain, since machines seem to have just gone missing. "
        f"The negotiator had {count(before.slots, 'slot')} at {clock(before.start)}, "
        f"and now has {left:,}"
    )
    if failed_at:
        text += f"; at {clock(failed_at)} it could not reach the collector"
    return (
        f"{text}. A restarted collector learns of each machine only when that next reports, so ask "
        "again in a few minutes. What follows is of the machines that are left."
    )
