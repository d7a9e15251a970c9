"""Times as people type them."""

import re
from datetime import datetime, time, timedelta

from negotop.errors import UsageError
from negotop.readable import UNITS

FORMS = "2026-12-31 03:15, 03:15 or -2h"
_LONGEST = 10 * 365 * 86400


def parse_moment(text: str) -> datetime | time | timedelta:
    """A full time, a time of day, or a step such as +10m. A step without a sign goes back."""
    text = text.strip()
    step = re.fullmatch(r"([-+]?)(\d{1,5}(?:\.\d+)?) ?(s|m|min|h|d)(?: ago)?", text.lower())
    if step:
        sign, amount, unit = step.groups()
        length = timedelta(seconds=float(amount) * UNITS[unit])
        return length if sign == "+" else -length
    try:
        return _parse_time(text)
    except (ValueError, OverflowError):
        raise UsageError(f"`{text}` is not a time; write one like {FORMS}") from None


def _parse_time(text: str) -> datetime | time:
    padded = re.sub(r"(?:^|(?<=[ T]))(?=\d:)", "0", text)
    if re.fullmatch(r"\d\d:\d\d(:\d\d)?", padded):
        return time.fromisoformat(padded)
    iso = re.sub(r"^(\d\d)/(\d\d)/(\d\d)\b", r"20\3-\1-\2", padded)  # copied from a log line
    moment = datetime.fromisoformat(iso)
    return moment.astimezone().replace(tzinfo=None) if moment.tzinfo else moment


def parse_duration(text: str) -> float | None:
    """Seconds, from "90", "90s", "15m", "2h" or "1d"."""
    found = re.fullmatch(r"\s*(\d{1,12}(?:\.\d+)?)\s*([a-z]*)\s*", text.lower(), re.ASCII)
    unit = UNITS.get(found[2] or "s") if found else None
    if not found or not unit:
        return None
    seconds = float(found[1]) * unit
    return seconds if seconds <= _LONGEST else None


def epoch_seconds(logged: datetime | None) -> float | None:
    return logged.timestamp() if logged and 1970 < logged.year < 9999 else None


def age_of(logged: datetime | None) -> float | None:
    """In seconds, if the log is in this machine's zone."""
    seconds = epoch_seconds(logged)
    return None if seconds is None else datetime.now().timestamp() - seconds


def nearest(moment: datetime | time | timedelta, to: datetime) -> datetime:
    """A time of day is taken on the day that puts it nearest to `to`, and a step from `to`."""
    if isinstance(moment, datetime):
        return moment
    if isinstance(moment, time):
        half_a_day = timedelta(hours=12)
        ahead = datetime.combine(to, moment) - to
        moment = (ahead + half_a_day) % timedelta(days=1) - half_a_day
    return to + max(min(moment, datetime.max - to), datetime.min - to)
