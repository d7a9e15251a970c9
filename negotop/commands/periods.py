"""The period that --since and --until mean, for the commands that go by a job history."""

from datetime import datetime, time, timedelta

from negotop.errors import UsageError
from negotop.moments import nearest, parse_moment

_DAY = timedelta(days=1)


def period(
    since: str | None, until: str | None, latest: datetime
) -> tuple[datetime | None, datetime | None]:
    """A time of day is the last such before the data's `latest`, and a step on counts from that."""
    first, last = (_dated(text, latest) if text else None for text in (since, until))
    if isinstance(first, time):
        end = last if isinstance(last, datetime) else latest
        today = datetime.combine(end, first)
        first = today if today < end else today - _DAY
    if isinstance(last, time):
        begin = first or latest - _DAY
        today = datetime.combine(begin, last)
        last = today if today > begin else today + _DAY
    for moment in (first, last):
        if moment and not 1970 < moment.year < 2200:
            raise UsageError(f"{moment:%Y-%m-%d} is too far off")
    if first and last and last <= first:
        raise UsageError("--until must be later than --since")
    return first, last


def _dated(text: str, latest: datetime) -> datetime | time:
    moment = parse_moment(text)
    if isinstance(moment, timedelta):
        return nearest(moment, latest if moment > timedelta() else datetime.now())
    return moment
