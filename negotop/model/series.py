"""The few figures of a cycle that are wanted over long periods."""

from datetime import datetime

from negotop.model.concluded import Explained
from negotop.model.record import Record


class Point(Record, frozen=True, kw_only=True):
    """One cycle, as the trends show it."""

    start: datetime | None
    duration: float | None
    matches: int | None
    rejections: int | None
    waiting: int | None


class Sample(Record, frozen=True, kw_only=True):
    """One submitter or group in one cycle."""

    is_group: bool = False
    priority: float | None = None
    matched: int | None = None
    usage: float | None = None
    entitled: float | None = None
    waiting: int | None = None


class Integral(Record, frozen=True, kw_only=True):
    """A figure added up over the time for which it was known."""

    total: float = 0.0  # the figure times seconds
    seconds: float = 0.0

    @property
    def mean(self) -> float | None:
        return self.total / self.seconds if self.seconds else None


class Totals(Record, frozen=True, kw_only=True):
    """One submitter or group over a period."""

    is_group: bool = False
    cycles: int = 0
    matched: int | None = None
    usage: Integral = Integral()
    entitled: Integral = Integral()
    waiting: Integral = Integral()


def point_of(explained: Explained) -> Point:
    cycle = explained.cycle
    counts = [each.waiting for each in explained.submitters if each.waiting is not None]
    is_known = counts or not explained.standings
    return Point(
        start=cycle.start,
        duration=cycle.duration,
        matches=cycle.total_matches,
        rejections=cycle.total_rejections,
        waiting=sum(counts) if is_known else None,
    )


def samples_of(explained: Explained) -> dict[str, Sample]:
    return {
        standing.name: Sample(
            is_group=standing.is_group,
            priority=standing.priority,
            matched=standing.matched,
            usage=standing.usage,
            entitled=standing.entitled,
            waiting=standing.waiting,
        )
        for standing in explained.standings
    }
