"""Makes sense of a log whose time goes back: the clocks changed, or a stretch of it is repeated."""

from collections import deque
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from negotop.errors import NegotopError
from negotop.log.identify import is_burst
from negotop.model.clock import (
    hour_of,
    is_clock_change,
    may_repeat,
    repeats_here,
    steady,
    steps_back,
)
from negotop.model.codes import State
from negotop.model.observed import Cycle
from negotop.readable import stamp

_REMEMBERED = 30_000  # three marks for each cycle of a week
_CORRECTION = timedelta(minutes=1)  # a step back of less is NTP's


class _Marks(NamedTuple):
    """Hashes by which a cycle is known again, whole or by one of its ends."""

    text: int
    first_line: int
    last_line: int


class Sequence:
    """Gives each cycle once, with its `fold`. A few wait for what follows, or for `release`."""

    def __init__(self) -> None:
        self._marks: set[int] = set()
        self._marks_by_age: deque[int] = deque()
        self._latest: Cycle | None = None
        self._reached = 0.0
        self._repeating = False
        self._repeated_hour: datetime | None = None
        self._opening_hour: datetime | None = None  # if the log may begin in either round of it
        self._held: list[Cycle] = []
        self._went_back = False  # and not because the clocks changed
        self._has_bursts = False
        self._has_cycles = False
        self._cut_endings: set[int] = set()  # the last lines of cycles that lack their start

    def add(self, cycles: list[Cycle]) -> list[Cycle]:
        ready = []
        for cycle in cycles:
            if cycle.start and not self._admit(cycle, cycle.start):
                continue
            cycle = self._remarked(self.placed(cycle))
            if self._held and _completes(cycle, self._held[-1]):
                cycle = replace(cycle, follows_break=self._held.pop().follows_break)
            if not self._is_undecided(cycle):
                ready += self._past_the_opening()
            self._held.append(cycle)
            self._latest = cycle if cycle.start else self._latest
        if self._held and not self._opening_hour and self._held[-1].state is not State.PARTIAL:
            ready += self.release()
        return ready

    def release(self) -> list[Cycle]:
        held, self._held = self._held, []
        if self._opening_hour and not self._repeated_hour:
            return [replace(cycle, fold=None) for cycle in held]
        return held

    def _past_the_opening(self) -> list[Cycle]:
        hour = self._opening_hour
        never_stepped_back = hour is not None and not self._repeated_hour
        cycles = self.release()
        self._opening_hour = None
        if hour and never_stepped_back and repeats_here(hour):
            return [replace(cycle, fold=1) for cycle in cycles]
        return cycles

    def placed(self, cycle: Cycle) -> Cycle:
        """The cycle with its fold, whether or not it has ended."""
        if not cycle.start:
            return cycle
        latest = self._latest.start if self._latest else None
        just_changed = latest and is_clock_change(latest, cycle.start)
        if just_changed or hour_of(cycle.start) == self._repeated_hour:
            return replace(cycle, fold=1)
        return cycle

    def _is_undecided(self, cycle: Cycle) -> bool:
        if cycle.start is None or self._repeated_hour:
            return False
        return hour_of(cycle.start) == self._opening_hour

    def _admit(self, cycle: Cycle, start: datetime) -> bool:
        """Whether the cycle is new."""
        latest = self._latest
        marks = _marks_of(cycle)
        if not latest or not latest.start:
            self._opening_hour = hour_of(start) if may_repeat(start) else None
        elif is_clock_change(latest.start, start) and hour_of(start) != self._repeated_hour:
            self._repeated_hour = hour_of(start)
        elif self._is_repeat(cycle, start, marks):
            self._repeating = True
            return False
        elif start < latest.start:
            _require_one_negotiator(latest, cycle)
            if steps_back(latest.start, start) and may_repeat(start):
                self._repeated_hour = hour_of(start)
            else:
                self._went_back = True
        self._require_one_log(cycle, marks)
        self._repeating = False
        self._reached = max(self._reached, self._place_of(cycle.end or start))
        self._remember(marks)
        return True

    def _require_one_log(self, cycle: Cycle, marks: _Marks) -> None:
        """What has been given out cannot be taken back when it comes again in another form."""
        if is_burst(cycle):
            self._has_bursts = True
        elif cycle.complete:
            self._has_cycles = True
        elif "Started Negotiation" not in _first_line(cycle):
            self._cut_endings.add(marks.last_line)
        if not self._went_back:
            return
        if self._has_bursts and self._has_cycles:
            raise NegotopError(
                "it holds both a NegotiatorLog and a MatchLog, which tell of the same matches; "
                "name the two files instead of joining them"
            )
        if cycle.complete and marks.last_line in self._cut_endings:
            raise NegotopError(
                f"it holds the cycle at {stamp(cycle.start)} twice, first in part and then whole; "
                "name the files instead of joining them"
            )

    def _remarked(self, cycle: Cycle) -> Cycle:
        before = self._latest.start if self._latest else None
        if not before or not cycle.start or cycle.fold or before - cycle.start < _CORRECTION:
            return cycle
        remark = (
            f"the log's time goes back from {stamp(before)} to {stamp(cycle.start)}, and the "
            "cycles on both sides are counted. Unless the clock was set back, these are files "
            "joined out of order, or two negotiators' logs; name the files instead of joining them"
        )
        return replace(cycle, remarks=(*cycle.remarks, remark))

    def _place_of(self, moment: datetime) -> float:
        return steady(moment, fold=int(hour_of(moment) == self._repeated_hour))

    def _is_repeat(self, cycle: Cycle, start: datetime, marks: _Marks) -> bool:
        place = self._place_of(start)
        if place > self._reached:
            return False
        if cycle.state is State.PARTIAL:
            return not self._marks.isdisjoint(marks)
        # A negotiator with nothing to do can run two like cycles in one second.
        could_be_new = place == self._reached and not cycle.turns and not self._repeating
        return marks.text in self._marks and not could_be_new

    def _remember(self, marks: _Marks) -> None:
        self._marks.update(marks)
        self._marks_by_age.extend(marks)
        while len(self._marks_by_age) > _REMEMBERED:
            self._marks.discard(self._marks_by_age.popleft())


def _marks_of(cycle: Cycle) -> _Marks:
    text = cycle.text
    return _Marks(hash(text), hash(_first_line(cycle)), hash(text[text.rfind("\n") :]))


def _first_line(cycle: Cycle) -> str:
    end = cycle.text.find("\n", 1)
    return cycle.text[:end] if end > 0 else cycle.text


def _completes(cycle: Cycle, earlier: Cycle) -> bool:
    """Whether the earlier one is the same cycle, from a copy of the log made while it ran."""
    is_cut_short = earlier.state is State.PARTIAL and cycle.complete
    return is_cut_short and _first_line(cycle) == _first_line(earlier)


def _require_one_negotiator(earlier: Cycle, later: Cycle) -> None:
    if earlier.negotiator and later.negotiator and earlier.negotiator != later.negotiator:
        raise NegotopError(
            f"it holds the logs of two negotiators, {earlier.negotiator} and {later.negotiator}; "
            "give one at a time"
        )
