"""When waiting jobs would start."""

from collections.abc import Iterable
from datetime import datetime
from statistics import quantiles
from typing import NamedTuple

from negotop.model.causes import Cause
from negotop.model.record import Record

_FAR = 1e12  # seconds; stands for infinity, which cannot be interpolated


class Range(NamedTuple):
    """The 10th, 50th and 90th percentile, in seconds from the pool's time. None is out of sight."""

    early: float | None = None
    likely: float | None = None
    late: float | None = None

    @classmethod
    def of(cls, seconds: Iterable[float], horizon: float) -> "Range":
        """From at least nine runs, so that their ends stand for the outer two."""
        tenths = quantiles((min(each, _FAR) for each in seconds), n=10)
        return cls(*(round(each) if each <= horizon else None for each in tenths[::4]))

    @property
    def order(self) -> tuple[float, ...]:
        return tuple(_FAR if each is None else each for each in (self.likely, self.early))


class Wait(Record, frozen=True, kw_only=True):
    """Of one job."""

    job: str
    schedd: str
    submitter: str
    owner: str  # the same, but for a parallel job
    cores: float
    place: int | None  # in its owner's queue on its schedd
    cause: Cause
    reason: str  # the cause in words, which call the job "it"
    is_hopeless: bool = False  # it cannot start while that lasts, so it was not simulated
    start: Range = Range()


class Forecast(Record, frozen=True, kw_only=True):
    as_of: datetime
    horizon: float  # seconds
    waits: list[Wait]
    runs: int = 0
    reach: float | None = None  # most runs were simulated only this far, and then kept their pace
    last_end: Range | None = None  # of all the asker's jobs that can run
    has_history: bool = True
    remarks: list[str] = []

    @property
    def hopeful(self) -> list[Wait]:
        return [each for each in self.waits if not each.is_hopeless]
