"""Reads a job event log in step with the cycles, and gives each the jobs that started after it."""

from collections.abc import Iterator
from datetime import datetime, timedelta, tzinfo

from msgspec.structs import replace

from negotop.explain.starts import StartTracker
from negotop.explain.timing import USUAL_INTERVAL
from negotop.explain.zones import ZoneFinder
from negotop.inputs.job_events import EventLog
from negotop.log.timeline import Timeline
from negotop.model.codes import Via
from negotop.model.observed import Cycle, JobEvent, Start

_LATE_STARTS = timedelta(hours=1)  # how long past the log's end its matches are followed up
_LEFT_OUT = (
    "the event log goes on where there is no NegotiatorLog; the starts there are left out, since "
    "their matches are unknown"
)


class JobStarts:
    def __init__(self, log: EventLog) -> None:
        self._log = log
        self._first = log.read()  # so that a wrong file is reported at once
        self.knows_zone = not self._first or self._first[0].moment.tzinfo is None
        self._finder: ZoneFinder | None = None
        self._zone: tzinfo | None = None  # the central manager's, unless it is this machine's
        self._timeline = Timeline(self._read)
        self._tracker = StartTracker()
        self._has_begun = False
        self._has_events = False  # from before the end of the cycle in hand

    def foresee(self, cycle: Cycle) -> None:
        """Show it each cycle some time before `attach`."""
        if self.knows_zone or not cycle.start:
            return
        self._finder = self._finder or ZoneFinder(self._log.all_so_far(), cycle.start)
        self._finder.add(cycle)
        if self._finder.is_sure:
            self.settle_zone()

    def settle_zone(self) -> None:
        if self._finder:
            self._zone = self._finder.best
            self._finder = None
            self.knows_zone = True

    def attach(self, cycle: Cycle, following: Cycle | None) -> Cycle:
        """The cycle with its starts, which stay unknown where the event log does not reach."""
        if cycle.start is None or not self.knows_zone:
            return cycle
        if not self._has_begun:
            self._has_begun = True
            self._starts_before(cycle.start, cycle.fold)
        is_over = self._log.ended and self._timeline.peek() is None
        self._tracker.add_cycle(cycle, cycle.start)
        horizon = (cycle.end or cycle.start) + _interval(cycle)
        if following and following.start and _follows_on(following, horizon):
            starts = self._starts_before(following.start, following.fold)
            cycle = replace(cycle, starts=tuple(starts))
        else:
            cycle = self._before_a_hole(cycle, horizon, following)
        is_outside = is_over or (not self._has_events and self._timeline.peek() is not None)
        # With no turns there were no idle jobs, and so no starts, whatever the event log holds.
        return replace(cycle, starts=None) if is_outside and cycle.turns else cycle

    def close(self) -> None:
        self._log.close()

    def _before_a_hole(self, cycle: Cycle, horizon: datetime, following: Cycle | None) -> Cycle:
        """Its own matches are still known, but not when the next cycle came, or what it matched."""
        assert cycle.start
        self._tracker.stop_watching()
        starts = self._starts_before(horizon, cycle.fold)
        if following and following.start:
            later = self._starts_before(following.start, following.fold)
        else:
            later = self._starts_before(horizon + _LATE_STARTS, cycle.fold)
        own = [start for start in later if start.via is Via.MATCH]
        remarks = (*cycle.remarks, _LEFT_OUT) if len(own) < len(later) else cycle.remarks
        return replace(cycle, starts=(*starts, *own), remarks=tuple(dict.fromkeys(remarks)))

    def _starts_before(self, moment: datetime, fold: int | None) -> list[Start]:
        return self._tracker.starts(self._events_before(moment, fold))

    def _events_before(self, moment: datetime, fold: int | None) -> Iterator[JobEvent]:
        place = self._timeline.place_of(moment.replace(microsecond=0), fold)
        for entry in self._timeline.before(place):
            self._has_events = True
            yield replace(entry.item, moment=entry.moment.replace(fold=entry.fold))

    def _read(self) -> list[tuple[datetime, JobEvent]]:
        events, self._first = self._first or self._log.read(), []
        return [(self._on_the_logs_clock(event.moment), event) for event in events]

    def _on_the_logs_clock(self, moment: datetime) -> datetime:
        if moment.tzinfo is None:
            return moment
        return moment.astimezone(self._zone).replace(tzinfo=None)


def _interval(cycle: Cycle) -> timedelta:
    setting = cycle.settings.get("NEGOTIATOR_INTERVAL", "")
    return timedelta(seconds=int(setting) if setting.isdecimal() else USUAL_INTERVAL)


def _follows_on(following: Cycle, horizon: datetime) -> bool:
    """Whether the log shows that there was no cycle in between."""
    assert following.start
    return not following.follows_break or following.start <= horizon + timedelta(seconds=2)
