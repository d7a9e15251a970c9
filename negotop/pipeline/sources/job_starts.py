"""Reads a job event log in step with the cycles, and gives each the jobs that started after it."""

from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from negotop.diagnose.timing import USUAL_INTERVAL
from negotop.inputs.job_events import EventLog
from negotop.log.timeline import Timeline
from negotop.model.codes import Via
from negotop.model.observed import Cycle, JobEvent, Start
from negotop.past.event_clock import MOST_LAG, EventClock, Moment
from negotop.past.open_matches import LONGEST_TRANSFER
from negotop.past.starts import StartTracker
from negotop.past.zones import ZoneFinder

_LEFT_OUT = (
    "the event log goes on where there is no NegotiatorLog; the starts there are left out, since "
    "their matches are unknown"
)
_UNPAIRED = (
    "no start in the event log pairs with a match, so its UTC times are read as if the central "
    "manager were in this machine's zone; if it is not, set TZ"
)


class JobStarts:
    def __init__(self, log: EventLog) -> None:
        self._log = log
        self._first = log.read()  # so that a wrong file is reported at once
        self.knows_zone = not self._first or self._first[0].moment.tzinfo is None
        self._finder: ZoneFinder | None = None
        self._zone_is_guessed = False
        self._clock = EventClock(in_utc=not self.knows_zone)
        self._timeline = Timeline(self._read)
        self._tracker = StartTracker()
        self._matching: deque[Cycle] = deque()  # foreseen, and not yet looked at for a lag
        self._has_begun = False
        self._has_events = False  # from before the end of the cycle in hand

    def foresee(self, cycle: Cycle) -> None:
        """Show it each cycle some time before `attach`."""
        if not cycle.start:
            return
        if cycle.matches:
            self._matching.append(cycle)
        if self.knows_zone:
            return
        self._finder = self._finder or ZoneFinder(self._log.all_so_far(), cycle.start)
        self._finder.add(cycle)
        if self._finder.is_sure:
            self.settle_zone()

    def settle_zone(self) -> None:
        if self._finder:
            self._clock.offset = self._finder.best
            self._zone_is_guessed = not self._finder.has_pairs
            self._finder = None
            self.knows_zone = True

    def attach(self, cycle: Cycle, following: Cycle | None) -> Cycle:
        """The cycle with its starts, which stay unknown where the event log does not reach."""
        if cycle.start is None or not self.knows_zone:
            if self._matching and self._matching[0] is cycle:
                self._matching.popleft()
            return cycle
        if not self._has_begun:
            self._has_begun = True
            self._starts_until(cycle)
        is_over = self._log.ended and self._timeline.peek() is None
        starts, has_left_out = self._starts_of(cycle, following)
        is_outside = is_over or (not self._has_events and self._timeline.peek() is not None)
        remarks = [remark for remark in cycle.remarks if remark not in (_LEFT_OUT, _UNPAIRED)]
        if has_left_out:
            remarks.append(_LEFT_OUT)
        if self._zone_is_guessed and cycle.matches:
            remarks.append(_UNPAIRED)
        # With no turns there were no idle jobs, and so no starts, whatever the event log holds.
        is_unknown = is_outside and cycle.turns
        return replace(cycle, starts=None if is_unknown else tuple(starts), remarks=tuple(remarks))

    def close(self) -> None:
        self._log.close()

    def _starts_of(self, cycle: Cycle, following: Cycle | None) -> tuple[list[Start], bool]:
        """Also whether some were left out, because no cycle is known at their time."""
        start = self._clock.start_of(cycle)
        self._tracker.add_cycle(cycle, start)
        horizon = start.later(timedelta(seconds=cycle.duration or 0) + _interval(cycle))
        following = following if following and following.start else None
        if following and self._follows_on(following, horizon):
            return self._starts_until(following), False

        # Its own matches are still known, but not when the next cycle came, or what it matched.
        self._tracker.stop_watching()
        starts = self._starts_before(horizon)
        if following:
            later = self._starts_until(following)
        else:
            later = self._starts_before(horizon.later(timedelta(seconds=LONGEST_TRANSFER)))
        own = [start for start in later if start.via is Via.MATCH]
        goes_on = not following and self._timeline.peek() is not None
        return starts + own, goes_on or len(own) < len(later)

    def _follows_on(self, following: Cycle, horizon: Moment) -> bool:
        """Whether the log shows that there was no cycle in between."""
        if not following.follows_break:
            return True
        return self._clock.start_of(following).time <= horizon.time + timedelta(seconds=2)

    def _starts_until(self, cycle: Cycle) -> list[Start]:
        """Those before it began, by the clock of the event log."""
        start = self._clock.start_of(cycle)
        self._timeline.place_of(*start)  # it aligns itself by the first time that it is asked
        starts = self._starts_before(start.earlier(MOST_LAG))
        for soon, wait in self._matching_soon(cycle):
            its_start = self._clock.start_of(cycle).later(wait)
            just_before = self._timeline.ahead(self._timeline.place_of(*its_start))
            self._clock.notice_lag(soon, its_start, just_before)
        return starts + self._starts_before(self._clock.start_of(cycle))

    def _matching_soon(self, cycle: Cycle) -> Iterator[tuple[Cycle, timedelta]]:
        """The cycles whose jobs a slow clock could show as starting before this one."""
        if cycle.matches and not self._matching:  # one that is still running is not foreseen
            yield cycle, timedelta(0)
        while self._matching:
            soon = self._matching[0]
            assert soon.start and cycle.start
            wait = soon.start.replace(microsecond=0) - cycle.start.replace(microsecond=0)
            if wait >= MOST_LAG:
                return
            self._matching.popleft()
            if wait >= timedelta(0):
                yield soon, wait

    def _starts_before(self, moment: Moment) -> list[Start]:
        return self._tracker.starts(self._events_before(moment))

    def _events_before(self, moment: Moment) -> Iterator[JobEvent]:
        place = self._timeline.place_of(moment.time.replace(microsecond=0), moment.fold)
        for entry in self._timeline.before(place):
            self._has_events = True
            yield replace(entry.item, moment=entry.moment.replace(fold=entry.fold))

    def _read(self) -> list[tuple[datetime, JobEvent]]:
        events, self._first = self._first or self._log.read(), []
        return [(event.moment, event) for event in map(_without_zone, events)]


def _without_zone(event: JobEvent) -> JobEvent:
    if event.moment.tzinfo is None:
        return event
    return replace(event, moment=event.moment.astimezone(UTC).replace(tzinfo=None))


def _interval(cycle: Cycle) -> timedelta:
    setting = cycle.settings.get("NEGOTIATOR_INTERVAL", "")
    return timedelta(seconds=int(setting) if setting.isdecimal() else USUAL_INTERVAL)
