"""When waiting jobs would start."""

from collections.abc import Iterable
from datetime import datetime
from statistics import median, quantiles
from typing import NamedTuple

from negotop.model.causes import Cause
from negotop.model.record import Record

_FAR = 1e12  # seconds; stands for infinity, which cannot be interpolated
_ENOUGH = 9  # runs, for their ends to stand for the outer two percentiles
_FEW_ARE_SHORT_BY = 7  # over their number
GRACE = 60  # seconds; no forecast is better than this


def stretched(seconds: float, likely: float, stretch: float) -> float:
    """By ratios, since waits are skewed."""
    if seconds >= _FAR:
        return seconds
    middle = likely + GRACE
    return max(0, middle * float(((seconds + GRACE) / middle) ** stretch) - GRACE)


class Range(NamedTuple):
    """The 10th, 50th and 90th percentile, in seconds from the pool's time. None is out of sight."""

    early: float | None = None
    likely: float | None = None
    late: float | None = None

    @classmethod
    def of(cls, seconds: Iterable[float], horizon: float, stretch: float = 1) -> "Range":
        """From one time for each run. Its ends are moved from its middle `stretch` times as far."""
        times = sorted(min(each, _FAR) for each in seconds)
        early, likely, late = times[0], median(times), times[-1]
        if len(times) >= _ENOUGH:
            early, likely, late = quantiles(times, n=10)[::4]
        else:  # the ends of so few lie too close, as trials with normal numbers show
            stretch *= max(1, _FEW_ARE_SHORT_BY / len(times))
        if likely <= horizon:
            early, late = (stretched(each, likely, stretch) for each in (early, late))
        return cls(*(round(each) if each <= horizon else None for each in (early, likely, late)))

    @property
    def order(self) -> tuple[float, ...]:
        return tuple(_FAR if each is None else each for each in (self.likely, self.early))


class Foretold(Record, frozen=True, array_like=True):
    """What a recording keeps of one job's forecast, to hold it against what then happens."""

    as_of: int
    schedd: str
    cluster: int
    proc: int
    start: Range


class Hindsight(Record, frozen=True, kw_only=True):
    """How earlier forecasts on one pool turned out."""

    jobs: int
    held: float  # the part of those that started within their range
    stretch: float  # by which the ranges would have held four times in five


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


class ClusterTimes(Record, frozen=True, kw_only=True):
    """Of those jobs of a cluster or a DAG that run or can start."""

    jobs: int
    next_start: Range | None  # None if they are all running
    last_end: Range


class Forecast(Record, frozen=True, kw_only=True):
    as_of: datetime
    horizon: float  # seconds
    waits: list[Wait]
    runs: int = 0
    reach: float | None = None  # most runs were simulated only this far, and then kept their pace
    last_end: Range | None = None  # of all the asker's jobs that can run
    clusters: dict[str, ClusterTimes] = {}  # of the caller's own jobs, by name
    evictions: int = 0  # of anyone's jobs until then, in most runs at least
    hindsight: Hindsight | None = None
    has_history: bool = True
    remarks: list[str] = []

    @property
    def hopeful(self) -> list[Wait]:
        return [each for each in self.waits if not each.is_hopeless]
