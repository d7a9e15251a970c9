"""Whether the log shows that machines have just gone missing, as when a collector restarts."""

from collections import deque
from datetime import datetime, timedelta
from typing import NamedTuple

from negotop.classad.classads import Ad, number
from negotop.model.observed import Cycle
from negotop.moments import epoch_seconds
from negotop.pool.slot_ads import is_dynamic, is_partitionable
from negotop.pool.state import Pool

_LATELY = timedelta(minutes=15)  # three times as long as a machine usually takes to report
_NEWS = 0.2  # of the slots; pilots come and go in smaller numbers


class Loss(NamedTuple):
    seen: datetime  # when the slots were last all there
    before: int
    left: int
    failed_at: datetime | None  # the last cycle that got no ads at all


class _Count(NamedTuple):
    start: datetime
    slots: int


class SlotCounts:
    """How many slots the negotiator got in each of its last cycles."""

    def __init__(self) -> None:
        self._counts: deque[_Count] = deque()
        self._failed_at: datetime | None = None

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

    def loss(self, pool: Pool) -> Loss | None:
        """If the pool still lacks them."""
        if not self._counts:
            return None
        sees_a_part = bool(pool.config.text("NEGOTIATOR_SLOT_CONSTRAINT"))
        left = self._counts[-1].slots if sees_a_part else len(pool.slots)
        return self._since_the_failure(left, pool) or self._since_the_peak(left, pool)

    def _since_the_failure(self, left: int, pool: Pool) -> Loss | None:
        failed_at = self._failed_at
        earlier = [each for each in self._counts if failed_at and each.start < failed_at]
        if not earlier:
            return None
        before = earlier[-1]
        usual = min(_dynamic_slots_ended(pool, before), before.slots * _NEWS)
        return Loss(*before, left, failed_at) if before.slots - left > usual else None

    def _since_the_peak(self, left: int, pool: Pool) -> Loss | None:
        """After a large fall, even the last few that have not come back are missed."""
        peak = max(reversed(self._counts), key=lambda each: each.slots)
        lowest = min(left, *(each.slots for each in self._counts if each.start >= peak.start))
        expected = peak.slots - _dynamic_slots_ended(pool, peak)
        is_lost = left < expected and expected - lowest >= peak.slots * _NEWS
        return Loss(*peak, left, None) if is_lost else None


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
