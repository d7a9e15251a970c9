"""The header that HTCondor puts before each log message, and the time in it."""

import re
from datetime import datetime, timedelta

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = f"(?i:{'|'.join(_MONTHS)})[a-z]*"
_FRACTION = r"(?:[.,]\d{1,9})?"
_TIME = rf"\d?\d:\d\d:\d\d{_FRACTION}"
_DATE = r"\d{1,4}[-/.]\d\d?(?:[-/.]\d{1,4})?"
_ZONE = r"(?: ?(?:Z\b|[+-]\d\d:?\d\d)| (?:UTC|GMT|[A-Z]{1,3}T)\b)?"
_EPOCH = rf"\(?[12]\d{{9}}{_FRACTION}\)?(?= )"
_SYSLOG = r"(?: [\w.-]+ [\w.-]+\[\d+\]:| [\w.-]+ (?:ht)?condor\w*:)?"
_FIELDS = r"(?:\((?:fd:|pid:|tid:|cid:|bt:|D_)[^()\s]*\) +)*"

# DEBUG_TIME_FORMAT allows any text, so a custom stamp is taken to be whatever surrounds a time of
# day.
_CUSTOM = (
    rf"[^\n<]{{0,48}}?{_TIME}(?: [AP]M)?{_ZONE}(?: {_DATE}(?= )| (?:19|20)\d\d(?= ))?[\])"
    rf"|:]?{_SYSLOG}"
)
_COMPACT = rf"\d{{8}}[T_ -]?\d{{6}}{_FRACTION}{_ZONE}"
HEADER = (
    rf"(?>(?:\d\d/\d\d/\d\d \d\d:\d\d:\d\d(?= [^-+\dA-Z]| [A-Z][a-z])|{_EPOCH}|{_COMPACT}"
    rf"|{_CUSTOM}) *{_FIELDS})"
)

# In the middle of a line only strict forms are trusted, and the ambiguous two only where the log
# uses them.
DATED = rf"(?<![\d/.-])(?:{_DATE}[ T_]|{_MONTH} +\d\d? ){_TIME}"
EPOCH = rf"(?<![\w#=.]){_EPOCH}"
UNDATED = rf"(?<![\d:]){_TIME}(?= )"

_READ_EPOCH = re.compile(r" *\(?([12]\d{9}(?:\.\d+)?)\)? ")
_READ_COMPACT = re.compile(r" *(\d{4})(\d\d)(\d\d)[T_ -]?(\d\d)(\d\d)(\d\d)")
TIME_OF_DAY = re.compile(r"(\d?\d):(\d\d):(\d\d)(?:[.,](\d+))?( [AP]M)?")
# The 7-12 of 7-12/31/26 is no date: `grep -n` puts a number and a dash before a line of context.
NUMERIC_DATE = re.compile(r"(?<![\d.])(\d{1,4})([-/.])(\d\d?)(?:\2(\d{1,4}))?(?![\d.]|/\d)")
_READ_NAMED = re.compile(
    rf"(?:\b(\d\d?)[-/ ])?\b({_MONTH})[-/ ]+(\d+)(?:.*?(?<![-+\[:\d])(\d{{4}})\b)?"
)
_LEADING = re.compile(rf"(?m)^{HEADER}")


class Calendar:
    """Reads stamps in file order, filling in the year or the day where the log leaves it out."""

    def __init__(self, written: datetime, day_first: bool = False) -> None:
        """`written` is a time at or after the log's end. `day_first` is for dates such as 04/03."""
        self._written = written
        self._latest: datetime | None = None
        self._latest_header = ""
        self.day_first = day_first

    def read(self, header: str) -> datetime | None:
        if header != self._latest_header:
            try:
                moment = self._parse(header)
            except (ValueError, OverflowError):
                return None
            if moment is None:
                return None
            self._latest, self._latest_header = moment, header
        return self._latest

    def _parse(self, header: str) -> datetime | None:
        epoch = _READ_EPOCH.match(header)
        if epoch:
            return datetime.fromtimestamp(float(epoch[1]))
        compact = _READ_COMPACT.match(header)
        if compact:
            year, month, day, hour, minute, second = map(int, compact.groups())
            return datetime(year, month, day, hour, minute, second)
        time = TIME_OF_DAY.search(header)
        if not time:
            return None
        of_day = _time_of_day(time)
        rest = f"{header[: time.start()]} {header[time.end() :]}"
        return self._day(rest, of_day) + of_day

    def _day(self, text: str, of_day: timedelta) -> datetime:
        named = _READ_NAMED.search(text)
        if named:
            before, name, after, last = named.groups()
            day, year = (before, after) if before else (after, last)
            return self._date(year, _MONTHS.index(name[:3].lower()) + 1, int(day))
        date = NUMERIC_DATE.search(text)
        if date:
            first, separator, second, third = date.groups()
            if len(first) == 4:
                return self._date(first, int(second), int(third or 0))
            if self.day_first or separator == "." or int(first) > 12:
                return self._date(third, month=int(second), day=int(first))
            return self._date(third, month=int(first), day=int(second))
        if self._latest is None:
            return datetime.min
        today = datetime.combine(self._latest, datetime.min.time())
        past_midnight = self._latest - (today + of_day) > timedelta(hours=12)
        return today + timedelta(days=1) if past_midnight else today

    def _date(self, year: str | None, month: int, day: int) -> datetime:
        if year:
            century = 2000 if len(year) <= 2 else 0
            return datetime(century + int(year), month, day)
        guess = self._likely_year(month, day)
        if (month, day) == (2, 29):
            guess -= guess % 4
        return datetime(guess, month, day)

    def _likely_year(self, month: int, day: int) -> int:
        latest = self._latest
        if latest is None or latest.year == 1:
            tomorrow = self._written + timedelta(days=1)  # the log's zone may be ahead of ours
            still_to_come = (month, day) > (tomorrow.month, tomorrow.day)
            return tomorrow.year - 1 if still_to_come else tomorrow.year
        if month < latest.month - 6:
            return latest.year + 1
        if month > latest.month + 6:
            return latest.year - 1
        return latest.year


def headers(text: str) -> list[str]:
    """Those that open the text's lines."""
    return _LEADING.findall(text)


def first_time(text: str, calendar: Calendar) -> datetime | None:
    times = map(calendar.read, headers(text))
    return next(filter(None, times), None)


def _time_of_day(time: re.Match[str]) -> timedelta:
    hour, minute, second, decimals, half = time.groups()
    hours = int(hour)
    if half:
        hours = hours % 12 + (12 if half == " PM" else 0)
    # Old versions round up to .1000, which is a whole second.
    fraction = 1.0 if decimals == "1000" else float(f"0.{decimals or 0}")
    return timedelta(hours=hours, minutes=int(minute), seconds=int(second) + fraction)
