"""The few figures of a cycle that are wanted over long periods."""

from datetime import datetime
from math import log2

from negotop.model.causes import Cause
from negotop.model.codes import Idle
from negotop.model.concluded import Explained
from negotop.model.record import Record

_CLASSES = 8  # to a doubling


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
    group: str | None = None
    # These three are cores, as the cycle began.
    held: float | None = None
    wanted: float | None = None
    due: float | None = None
    short: Cause | None = None  # why it held less than its due, if it did
    evicted: int = 0
    waits: tuple[int | None, ...] | None = None  # the class of each job that started
    gpus: float | None = None  # that it held, in a pool that has any
    # These two are of the whole pool alone.
    gpus_offered: float | None = None
    idle: dict[Idle, float] = {}  # cores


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
    group: str | None = None
    held: Integral = Integral()
    wanted: Integral = Integral()
    due: Integral = Integral()
    short: dict[Cause, float] = {}  # seconds
    evicted: int = 0
    starts: int | None = None
    waits: dict[int, int] = {}  # jobs, by class
    gpus: Integral = Integral()
    gpus_offered: Integral = Integral()
    idle: dict[Idle, float] = {}  # core-seconds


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


def wait_class(seconds: float | None) -> int | None:
    """Waits are counted in classes, each 9% wider than the last."""
    return None if seconds is None else round(_CLASSES * log2(1 + max(0, seconds)))


def wait_of_class(number: int) -> float:
    return float(2 ** (number / _CLASSES) - 1)
