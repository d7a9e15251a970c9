"""--since and --until."""

import pickle
import tempfile
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from io import BufferedRandom

from msgspec.structs import replace

from negotop.model.concluded import Explained
from negotop.moments import nearest, parse_moment
from negotop.pipeline.messages import Source, Update

_DAY = timedelta(days=1)
_JUST_AFTER = timedelta(minutes=10)  # a log that begins so soon after a time begins at it


class Window:
    """Steps count from now. A time of day is the first at which the log shows it."""

    def __init__(self, since: str | None, until: str | None, now: datetime, follow: bool) -> None:
        self.has_closed = False  # a followed log has gone past it
        self.has_an_end = bool(until)
        self._follow = follow
        self._since = _parse(since, now)
        self._until = _parse(until, now)
        self._first: datetime | None = None
        self._latest: datetime | None = None
        self._undecided: BufferedRandom | None = None

    @property
    def earliest(self) -> datetime | None:
        """If it is known before any cycle has been read."""
        return self._since if isinstance(self._since, datetime) else None

    def select(self, update: Update, source: Source) -> Iterator[Update]:
        chosen = []
        for explained in update.settled:
            start = explained.cycle.start
            if start:
                self._reach(start, source)
            if self._undecided:
                pickle.dump(explained, self._undecided)
            elif self._holds(start):
                chosen.append(explained)
        if self._undecided and self._latest and not update.status.behind:
            for explained in self._decide_at_the_end(self._undecided, self._latest):
                yield Update(status=update.status, settled=[explained])
        if self._follow and self._latest and self._is_past(self._latest):
            self.has_closed = True
        yield replace(update, settled=chosen)

    def _reach(self, start: datetime, source: Source) -> None:
        self._latest = start
        if self._first is None:
            self._first = start
            self._begin(start, source)
        elif self._undecided and start >= self._next_since():
            self._undecided.close()
            self._undecided = None
            self._decide(start)

    def _begin(self, first: datetime, source: Source) -> None:
        """Until a pipe ends, it is not known whether it will reach a time of day."""
        if not isinstance(self._since, time):
            self._decide(first)
            return
        last = first if self._begins_at_since() else source.last_time()
        if last:
            self._decide(last)
        else:
            self._undecided = tempfile.TemporaryFile()  # noqa: SIM115

    def _decide_at_the_end(self, spooled: BufferedRandom, last: datetime) -> Iterator[Explained]:
        self._undecided = None
        self._decide(last)
        with spooled:
            spooled.seek(0)
            while spooled.peek(1):
                explained = pickle.load(spooled)
                if self._holds(explained.cycle.start):
                    yield explained

    def _next_since(self) -> datetime:
        assert self._first and isinstance(self._since, time)
        return _next(self._since, self._first)

    def _begins_at_since(self) -> bool:
        assert self._first
        return self._next_since() - self._first >= _DAY - _JUST_AFTER

    def _decide(self, last: datetime) -> None:
        """Give the times of day their dates."""
        assert self._first
        if isinstance(self._since, time):
            self._since = self._dated_since(self._first, last)
        if isinstance(self._until, time):
            self._until = _next(self._until, self._since or self._first)

    def _dated_since(self, first: datetime, last: datetime) -> datetime:
        """If the log never shows that time, the one before it or after it, whichever is nearer."""
        ahead = self._next_since()
        behind = nearest(-_DAY, ahead)
        until = _next(self._until, behind) if isinstance(self._until, time) else self._until
        if until and until < first:
            return ahead
        if self._begins_at_since() or first - behind < ahead - last:
            return behind
        return ahead

    def _holds(self, start: datetime | None) -> bool:
        if start is None:
            return True
        is_before = isinstance(self._since, datetime) and start < self._since
        return not is_before and not self._is_past(start)

    def _is_past(self, start: datetime) -> bool:
        return isinstance(self._until, datetime) and start.replace(microsecond=0) > self._until


def _parse(text: str | None, now: datetime) -> datetime | time | None:
    moment = parse_moment(text) if text else None
    return nearest(moment, now) if isinstance(moment, timedelta) else moment


def _next(time_of_day: time, after: datetime) -> datetime:
    today = datetime.combine(after, time_of_day)
    return today if today >= after else today + _DAY
