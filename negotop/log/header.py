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

# DEBUG_TIME_FORMAT allows any text, so a custom stamp is taken to be whatever surrounds a time of day.
_CUSTOM = rf"[^\n<]{{0,48}}?{_TIME}(?: [AP]M)?{_ZONE}(?: {_DATE}(?= )| (?:19|20)\d\d(?= ))?[\])|:]?{_SYSLOG}"
_COMPACT = rf"\d{{8}}[T_ -]?\d{{6}}{_FRACTION}{_ZONE}"
HEADER = rf"(?>(?:\d\d/\d\d/\d\d \d\d:\d\d:\d\d(?= [^-+\dA-Z]| [A-Z][a-z])|{_EPOCH}|{_COMPACT}|{_CUSTOM}) *{_FIELDS})"

# In the middle of a line only strict forms are trusted, and the ambiguous two only where the log uses them.
DATED = rf"(?<![\d/.-])(?:{_DATE}[ T_]|{_MONTH} +\d\d? ){_TIME}"
EPOCH = rf"(?<![\w#=.]){_EPOCH}"
UNDATED = rf"(?<![\d:]){_TIME}(?= )"

_READ_EPOCH = re.compile(r" *\(?([12]\d{9}(?:\.\d+)?)\)? ")
_READ_COMPACT = re.compile(r" *(\d{4})(\d\d)(\d\d)[T_ -]?(\d\d)(\d\d)(\d\d)")
_READ_TIME = re.compile(r"(\d?\d):(\d\d):(\d\d)(?:[.,](\d+))?( [AP]M)?")
_READ_DATE = re.compile(r"(?<![\d.])(\d{1,4})([-/.])(\d\d?)(?:\2(\d{1,4}))?(?![\d.])")
_READ_NAMED = re.compile(rf"(?:\b(\d\d?)[-/ ])?\b({_MONTH})[-/ ]+(\d+)(?:.*?(?<![-+\[:\d])(\d{{4}})\b)?")


class Calendar:
    """Reads stamps in file order, filling in the year or the day where the log leaves it out."""

    def __init__(self, written: datetime) -> None:
        """`written` is a time at or after the log's end."""
        self._written = written
        self._latest: datetime | None = None
        self._latest_header = ""
        self._day_first = False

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
        if epoch := _READ_EPOCH.match(header):
            return datetime.fromtimestamp(float(epoch[1]))
        if compact := _READ_COMPACT.match(header):
            year, month, day, hour, minute, second = map(int, compact.groups())
            return datetime(year, month, day, hour, minute, second)
        time = _READ_TIME.search(header)
        if not time:
            return None
        hour = int(time[1]) if not time[5] else int(time[1]) % 12 + 12 * (time[5] == " PM")
        fraction = 1.0 if time[4] == "1000" else float(f"0.{time[4] or 0}")  # old versions round up to .1000
        of_day = timedelta(hours=hour, minutes=int(time[2]), seconds=int(time[3]) + fraction)
        return self._day(f"{header[: time.start()]} {header[time.end() :]}", of_day) + of_day

    def _day(self, text: str, of_day: timedelta) -> datetime:
        if named := _READ_NAMED.search(text):
            day, year = (named[1], named[3]) if named[1] else (named[3], named[4])
            return self._date(year, _MONTHS.index(named[2][:3].lower()) + 1, int(day))
        if date := _READ_DATE.search(text):
            first, separator, second, third = date.groups()
            if len(first) == 4:
                return self._date(first, int(second), int(third or 0))
            self._day_first |= separator == "." or int(first) > 12
            month, day = (second, first) if self._day_first else (first, second)
            return self._date(third, int(month), int(day))
        if self._latest is None:
            return datetime.min
        today = datetime.combine(self._latest, datetime.min.time())
        return today + timedelta(days=self._latest - (today + of_day) > timedelta(hours=12))

    def _date(self, year: str | None, month: int, day: int) -> datetime:
        if year:
            return datetime(int(year) + 2000 * (len(year) <= 2), month, day)
        if self._latest and self._latest.year > 1:
            guess = self._latest.year + (month < self._latest.month - 6) - (month > self._latest.month + 6)
        else:
            tomorrow = self._written + timedelta(days=1)  # the log's zone may be ahead of ours
            guess = tomorrow.year - ((month, day) > (tomorrow.month, tomorrow.day))
        return datetime(guess - (guess % 4 if (month, day) == (2, 29) else 0), month, day)
