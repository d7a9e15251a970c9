"""Finds the place where an earlier reading of a log left off.

It knows the last cycles by their contents, since a clock can be set back and a date can be wrong.
If the log holds one of them, all before it was read too. If it holds none, all of it is new.
"""

import zlib
from datetime import timedelta

import msgspec

from negotop.model.codes import Origin
from negotop.model.monitoring import LeftOff
from negotop.model.observed import Cycle
from negotop.store.marks import mark_of

_REMEMBERED = 20  # cycles; the last may be held back, or missing from a cache's copy of the log
_LAST_MINUTES = timedelta(minutes=10)


def is_among_the_last(cycle: Cycle, left_off: LeftOff) -> bool:
    if left_off.digests:
        return _digest(cycle) in left_off.digests
    # The state file of 0.4.0 has only the time of the last cycle.
    if not cycle.start or not left_off.start or bool(cycle.fold) != bool(left_off.fold):
        return False
    return timedelta(0) <= left_off.start - cycle.start <= _LAST_MINUTES


def moved_past(cycle: Cycle, left_off: LeftOff) -> LeftOff:
    digests = (*left_off.digests, _digest(cycle))[-_REMEMBERED:]
    return LeftOff(start=cycle.start or left_off.start, fold=cycle.fold, digests=digests)


def _digest(cycle: Cycle) -> int:
    # The collector may learn a cycle's figures later, so its cycles are known by their time alone.
    decisions = mark_of(cycle).decisions if cycle.origin is Origin.LOG else None
    return zlib.crc32(msgspec.json.encode((cycle.start, bool(cycle.fold), decisions)))
