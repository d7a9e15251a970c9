"""Finds the central manager's time zone, for an event log that is in UTC.

The NegotiatorLog gives none, and may be read on a machine in another. But a job gets its slot
within moments of its match, so the two logs differ by the zone.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice

from negotop.model.codes import JobChange
from negotop.model.observed import Cycle, JobEvent
from negotop.past.event_clock import SeasonlessClock
from negotop.pool.slot_ads import parent_name

_STEP = 15 * 60  # every zone is a whole number of these from UTC
_WIDEST = 14 * 3600
_PROMPT = 120  # seconds from a cycle's end to its jobs' starts
_MOST_STARTS = 200_000
_ENOUGH = 3  # one job may be matched again, and start a quarter of an hour after its first match


class ZoneFinder:
    def __init__(self, events: Iterable[JobEvent], opening: datetime) -> None:
        """`opening` is the start of the log's first cycle."""
        earliest = _as_utc(opening) - _WIDEST
        recent = (event for event in events if event.moment.timestamp() >= earliest)
        self._starts: dict[tuple[str | None, str | None], list[float]] = {}
        for event, claimed in islice(_claims(recent), _MOST_STARTS):
            key = (event.job, event.slot and parent_name(event.slot))
            self._starts.setdefault(key, []).append(claimed.timestamp())
        self._seasonless = SeasonlessClock()
        self._votes: Counter[int] = Counter()
        self._is_local = False  # this machine's own zone fits

    def add(self, cycle: Cycle) -> None:
        if cycle.start is None or cycle.start.year == 1:
            return
        began = _as_utc(self._seasonless.start_of(cycle))
        local = began - cycle.start.replace(fold=cycle.fold or 0).timestamp()
        for match in cycle.matches:
            named = self._starts.get((match.job, parent_name(match.slot or "")), [])
            for started in named or self._starts.get((match.job, None), []):
                delay = (started - began + 1) % _STEP - 1
                offset = round(began + delay - started)
                if delay <= (cycle.duration or 0) + _PROMPT and abs(offset) <= _WIDEST:
                    self._votes[offset] += 1
                    self._is_local |= offset == round(local)

    @property
    def has_pairs(self) -> bool:
        return bool(self._votes)

    @property
    def is_sure(self) -> bool:
        return self._is_local or max(self._votes.values(), default=0) >= _ENOUGH

    @property
    def best(self) -> timedelta | None:
        """The offset that fits the most matches, unless this machine's own fits, or none does."""
        if self._is_local or not self._votes:
            return None
        [(offset, _)] = self._votes.most_common(1)
        return timedelta(seconds=offset)


def _claims(events: Iterable[JobEvent]) -> Iterator[tuple[JobEvent, datetime]]:
    """Each start, with when its job got the slot. Its input may take hours after that."""
    transfers: dict[str, datetime] = {}
    for event in events:
        if event.change is JobChange.GETTING_INPUT:
            transfers.setdefault(event.job, event.moment)
            continue
        claimed = transfers.pop(event.job, event.moment)
        if event.change is JobChange.STARTED:
            yield event, claimed


def _as_utc(moment: datetime) -> float:
    return moment.replace(tzinfo=UTC).timestamp()
