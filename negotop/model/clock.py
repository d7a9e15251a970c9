"""The central manager's wall clock, which has no zone.

It skips an hour each spring, and shows one twice each autumn. As in `datetime`, a `fold` of 0 is
the first time round and 1 the second.
"""

from datetime import datetime, timedelta

HOUR = timedelta(hours=1)
_NIGHT = (23, 0, 1, 2, 3)  # every zone repeats one of these
_AUTUMN = (3, 4, 9, 10, 11)  # south and north
_SPRING = (3, 4, 9, 10)
_FRIDAY = 4
_ORDINARY_PAUSE = timedelta(minutes=15)
_LEAST_SKIP = 1800  # seconds, on Lord Howe Island


def hour_of(moment: datetime) -> datetime:
    return moment.replace(minute=0, second=0, microsecond=0)


def is_night(moment: datetime) -> bool:
    return moment.hour in _NIGHT


def may_repeat(moment: datetime) -> bool:
    """Whether some zone could show this hour twice."""
    return is_night(moment) and moment.month in _AUTUMN


def repeats_here(moment: datetime) -> bool:
    """Whether this machine's zone does."""
    return moment.year > 1 and moment.replace(fold=1).timestamp() > moment.timestamp()


def steps_back(earlier: datetime, later: datetime) -> bool:
    """Whether `later`, which was written after `earlier`, could be in its hour's second round."""
    in_one_hour = hour_of(earlier) == hour_of(later)
    return later < earlier and in_one_hour and is_night(later)


def is_clock_change(earlier: datetime, later: datetime) -> bool:
    """Whether the step back is just the one that a change of the clocks leaves in a busy log."""
    return steps_back(earlier, later) and later + HOUR - earlier <= _ORDINARY_PAUSE


def is_spring_change(earlier: datetime, later: datetime) -> bool:
    """Whether the step forward is just the one that summer time leaves in a busy log."""
    may_skip = later.month in _SPRING and later.weekday() >= _FRIDAY and later.hour <= 4
    skips_an_hour = hour_of(later) - hour_of(earlier) == 2 * HOUR
    return may_skip and skips_an_hour and later - earlier - HOUR <= _ORDINARY_PAUSE


def seconds_between(earlier: datetime, later: datetime, later_fold: int | None = 0) -> float:
    """The time that passed between two neighbouring times of a log, through a clock change too."""
    seconds = (later - earlier).total_seconds()
    if seconds < 0 and later_fold:
        return seconds + HOUR.total_seconds()
    if seconds < _LEAST_SKIP:
        return seconds
    return seconds - _seconds_skipped(earlier, later)


def _seconds_skipped(earlier: datetime, later: datetime) -> float:
    """By this machine's zone; or by the look of the step, since the log may be of another zone."""
    if earlier.year > 1 and later.year < datetime.max.year:
        on_the_clock = (later - earlier).total_seconds()
        skipped = round(on_the_clock - (later.timestamp() - earlier.timestamp()))
        if skipped > 0:
            return skipped
    return HOUR.total_seconds() if is_spring_change(earlier, later) else 0


def steady(moment: datetime, fold: int | None) -> float:
    """A number that grows with time, through a repeated hour too.

    It is for order, not for spans.
    """
    hours, seconds = divmod((moment - datetime.min).total_seconds(), 3600)
    return (2 * hours + (fold or 0)) * 3600 + seconds


class Folds:
    """Tells the fold of each of a log's times, given in the order that they were written."""

    def __init__(self) -> None:
        self._latest: datetime | None = None
        self._repeated: datetime | None = None

    def of(self, moment: datetime) -> int:
        latest, self._latest = self._latest, moment
        # Several writers share an event log, so its times are not in strict order.
        if latest and steps_back(latest, moment) and latest - moment > timedelta(minutes=1):
            self._repeated = hour_of(moment)
        return int(self._repeated is not None and self._repeated == hour_of(moment))


class Elapsed:
    """Turns times into seconds whose differences are true across a repeated hour."""

    def __init__(self) -> None:
        self._repeated: list[datetime] = []

    def seconds(self, moment: datetime, fold: int | None) -> float:
        if fold and hour_of(moment) not in self._repeated:
            self._repeated.append(hour_of(moment))
        extra_hours = sum(hour + HOUR <= moment for hour in self._repeated) + (fold or 0)
        return (moment - datetime.min).total_seconds() + 3600 * extra_hours
