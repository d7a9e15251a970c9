"""Tells whether a log's 04/03 is the 4th of March or the 3rd of April."""

from datetime import datetime, timedelta
from itertools import pairwise

from negotop.log.header import NUMERIC_DATE, TIME_OF_DAY, Calendar, headers
from negotop.log.lines import Lines

_EDGE = 4096  # characters that are sure to hold a stamp
_NEAR = timedelta(hours=2)
_ANY_TIME = datetime(2024, 12, 30)


def stamps_in(text: str) -> list[str]:
    """The headers of a piece of log, however it is wrapped or mangled."""
    lines = Lines()
    return headers(lines.feed(text) + lines.finish())


def first_stamp(text: str) -> str | None:
    stamps = stamps_in(text[:_EDGE]) or stamps_in(text[: 16 * _EDGE])
    return next(filter(_has_time, stamps), None)


def last_stamp(text: str) -> str | None:
    stamps = stamps_in(_ending(text, _EDGE)) or stamps_in(_ending(text, 16 * _EDGE))
    return next(filter(_has_time, reversed(stamps)), None)


def _ending(text: str, size: int) -> str:
    return text if len(text) <= size else text[-size:].partition("\n")[2] or text[-size:]


def _has_time(stamp: str) -> bool:
    return Calendar(_ANY_TIME).read(stamp) is not None


def is_whole_date(stamp: str) -> bool:
    """Whether it can be read without the stamps before it."""
    one, other = (Calendar(_ANY_TIME.replace(year=year)).read(stamp) for year in (2020, 2024))
    return one is not None and one == other and one.year > 1


def same_date(one: str, other: str) -> bool:
    return _date_of(one) == _date_of(other)


class DateOrder:
    """HTCondor puts the month first by default, so that is taken until the log shows otherwise."""

    def __init__(self, written: datetime) -> None:
        self.written = written
        self.day_first = False
        self.is_settled = False
        self.matters = False  # a date has been seen that the two orders read differently
        self.doubt: str | None = None  # such a date that is not in HTCondor's own form
        self._ending = ""  # of the piece before
        self._date: str | None = None  # as that ended

    def calendar(self) -> Calendar:
        return Calendar(self.written, self.day_first)

    def see(self, text: str) -> None:
        """Take in the next piece of the log."""
        if self.is_settled:
            return
        text = self._ending + text
        self._ending = _ending(text, _EDGE)
        last_whole_line = text.rfind("\n", 0, text.rfind("\n")) + 1
        if self._date and text.startswith(self._date, last_whole_line):  # it is still the same day
            return
        first, last = first_stamp(text), last_stamp(text)
        if not first or not last:
            return
        self.see_stamp(first)
        date = NUMERIC_DATE.match(last)
        self._date = date[0] if date else None
        if self.is_settled or same_date(first, last):
            return
        for earlier, later in pairwise(stamps_in(text)):
            if not same_date(earlier, later):
                self.see_stamp(later)
                self._see_midnight(earlier, later)

    def see_stamp(self, stamp: str) -> None:
        """A number over 12 is a day."""
        date = _date_of(stamp)
        if self.is_settled or date is None:
            self._settle(day_first=False)
            return
        first, separator, second, year = date
        if len(first) == 4 or int(second) > 12:
            self._settle(day_first=False)
        elif separator == "." or int(first) > 12:
            self._settle(day_first=True)
        elif first != second:
            self.matters = True
            if separator != "/" or len(year or "") == 4:
                self.doubt = separator.join(filter(None, (first, second, year)))

    def see_end(self, stamp: str | None) -> None:
        """The log's last line is usually as old as its file."""
        if stamp is None:
            return
        self.see_stamp(stamp)
        self._settle_on_the_one([self._is_near(time, self.written) for time in self._both(stamp)])

    def see_span(self, first: str, last: str) -> None:
        """Where the usual order makes the log shorter, there is no need to look for a midnight."""
        spans = [
            end - start
            for start, end in zip(self._both(first), self._both(last), strict=True)
            if start and end
        ]
        if len(spans) == 2 and timedelta(0) <= spans[0] < abs(spans[1]):
            self._settle(day_first=False)

    def _see_midnight(self, before: str, after: str) -> None:
        self._settle_on_the_one(list(map(self._is_near, self._both(before), self._both(after))))

    def _both(self, stamp: str) -> list[datetime | None]:
        """The stamp's time with the month first, and with the day first."""
        return [Calendar(self.written, day_first).read(stamp) for day_first in (False, True)]

    @staticmethod
    def _is_near(one: datetime | None, other: datetime | None) -> bool:
        return one is not None and other is not None and abs(one - other) <= _NEAR

    def _settle_on_the_one(self, fits: list[bool]) -> None:
        month_first, day_first = fits
        if month_first != day_first:
            self._settle(day_first)

    def _settle(self, day_first: bool) -> None:
        if not self.is_settled:
            self.day_first = day_first
            self.is_settled = True
            self.doubt = None


def _date_of(stamp: str) -> tuple[str, ...] | None:
    date = NUMERIC_DATE.search(TIME_OF_DAY.sub(" ", stamp))
    return date.groups() if date else None
