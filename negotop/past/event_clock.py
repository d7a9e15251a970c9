"""Puts the negotiator's cycles on the clock of a job event log, which is another machine's."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from negotop.model.clock import HOUR, hour_of, is_spring_change, may_repeat
from negotop.model.codes import JobChange
from negotop.model.observed import Cycle, JobEvent
from negotop.pool.slot_ads import parent_name

MOST_LAG = timedelta(seconds=60)
_SECOND = timedelta(seconds=1)  # stamps are cut to whole ones


class Moment(NamedTuple):
    time: datetime
    fold: int | None

    def later(self, by: timedelta) -> "Moment":
        return Moment(self.time + by, self.fold)

    def earlier(self, by: timedelta) -> "Moment":
        """A little earlier, but not out of an hour or into one that the clock may show twice."""
        hour = hour_of(self.time)
        is_fenced = hour == datetime.min or may_repeat(hour) or may_repeat(hour - HOUR)
        if is_fenced and self.time - hour < by:
            return Moment(hour, self.fold)
        return Moment(self.time - by, self.fold)


class SeasonlessClock:
    """The central manager's clock, had it never changed for the summer or the winter."""

    def __init__(self) -> None:
        self._latest: Cycle | None = None
        self._correction = timedelta(0)

    def start_of(self, cycle: Cycle) -> datetime:
        """Ask about the cycles in order."""
        assert cycle.start
        latest, self._latest = self._latest, cycle
        if latest and latest.start:
            if cycle.fold and not latest.fold:
                self._correction += HOUR
            elif is_spring_change(latest.end or latest.start, cycle.start):
                self._correction -= HOUR
        return cycle.start + self._correction


class EventClock:
    def __init__(self, in_utc: bool) -> None:
        # The central manager's from UTC at its first cycle, unless it is in this machine's zone.
        self.offset: timedelta | None = None
        self._in_utc = in_utc
        self._seasonless = SeasonlessClock()
        self._lag = timedelta(0)

    def start_of(self, cycle: Cycle) -> Moment:
        """Ask about the cycles in order."""
        assert cycle.start
        start = cycle.start.replace(microsecond=0, fold=cycle.fold or 0)
        if not self._in_utc or start.year == 1:
            return Moment(start, cycle.fold).earlier(self._lag)
        seasonless = self._seasonless.start_of(cycle).replace(microsecond=0)
        if self.offset is None:
            return Moment(start.astimezone(UTC).replace(tzinfo=None) - self._lag, None)
        return Moment(seasonless - self.offset - self._lag, None)

    def notice_lag(self, cycle: Cycle, start: Moment, just_before: Iterable[JobEvent]) -> None:
        """Only an idle job is matched, so one that had started already shows a slow clock."""
        matched = {(match.job, parent_name(match.slot or "")) for match in cycle.matches}
        early: dict[str, datetime] = {}
        for event in just_before:
            if event.change in (JobChange.EVICTED, JobChange.RELEASED):
                early.pop(event.job, None)
            elif event.slot and (event.job, parent_name(event.slot)) in matched:
                early[event.job] = event.moment
        lag = start.time - min(early.values(), default=start.time)
        if _SECOND <= lag <= MOST_LAG:
            self._lag = min(MOST_LAG, self._lag + lag + _SECOND)
