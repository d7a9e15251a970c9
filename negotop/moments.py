"""Times as people type them."""

import re
from datetime import datetime, time, timedelta

from negotop.errors import UsageError
from negotop.words import UNITS

FORMS = "2026-12-31 03:15, 03:15 or -2h"


def parse_moment(text: str) -> datetime | time | timedelta:
    """A full time, a time of day, or a step such as +10m. A step without a sign goes back."""
    text = text.strip()
    if step := re.fullmatch(r"([-+]?)(\d{1,5}(?:\.\d+)?) ?(s|m|min|h|d)(?: ago)?", text.lower()):
        return timedelta(seconds=float(step[2]) * UNITS[step[3]] * (1 if step[1] == "+" else -1))
    try:
        if re.fullmatch(r"\d?\d:\d\d(:\d\d)?", text):
            return time.fromisoformat(re.sub(r"^(?=\d:)", "0", text))
        if logged := re.fullmatch(r"(\d\d)/(\d\d)/(\d\d)( .*)?", text):  # copied from a log line
            text = f"20{logged[3]}-{logged[1]}-{logged[2]}{logged[4] or ''}"
        moment = datetime.fromisoformat(re.sub(r"(?<=[ T])(?=\d:)", "0", text))
        return moment.astimezone().replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        raise UsageError(f"`{text}` is not a time; write one like {FORMS}") from None


def epoch_seconds(logged: datetime | None) -> float | None:
    return logged.timestamp() if logged and 1970 < logged.year < 9999 else None


def nearest(moment: datetime | time | timedelta, to: datetime) -> datetime:
    """A time of day is taken on whichever day puts it nearest to `to`; a step is taken from `to`."""
    if isinstance(moment, datetime):
        return moment
    if isinstance(moment, time):
        moment = (datetime.combine(to, moment) - to + timedelta(hours=12)) % timedelta(days=1) - timedelta(hours=12)
    return to + max(min(moment, datetime.max - to), datetime.min - to)


class Window:
    """--since and --until. Steps count from now. A time of day is the first that fits the log."""

    def __init__(self, since: str | None, until: str | None, now: datetime) -> None:
        self._since, self._until = (_from_now(parse_moment(text), now) if text else None for text in (since, until))

    def place(self, start: datetime | None) -> int:
        """-1 before the window, 0 in it, 1 after it. Ask about the first cycle first."""
        if start is None:
            return 0
        if isinstance(self._since, time):
            today = datetime.combine(start, self._since)
            self._since = today + timedelta(days=start - today > timedelta(hours=12))
        if isinstance(self._until, time):
            first = self._since or start
            self._until = datetime.combine(first, self._until) + timedelta(days=self._until < first.time())
        if self._until and start.replace(microsecond=0) > self._until:
            return 1
        return -1 if self._since and start < self._since else 0


def _from_now(moment: datetime | time | timedelta, now: datetime) -> datetime | time:
    return nearest(moment, now) if isinstance(moment, timedelta) else moment
