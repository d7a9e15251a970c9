"""Who got what over a period."""

from datetime import datetime
from typing import NamedTuple

from negotop.model.causes import Cause
from negotop.model.record import Record

HOUR = 3600
Period = tuple[float, float]  # in seconds since the epoch


class Stint(NamedTuple):
    """One wait of a job, and the run that ended it. Times are seconds since the epoch."""

    submitter: str
    cores: float
    queued: float | None  # None if it is not known when the job began to wait
    start: float
    end: float  # the same as `start` if the job never ran
    evicted: bool = False

    @property
    def ran(self) -> bool:
        return self.end > self.start


class Quota(NamedTuple):
    name: str
    own: float  # for the group's own submitters
    whole: float  # with its subgroups


class UsageRow(Record, frozen=True, kw_only=True):
    """Of one submitter, or one group with its subgroups. Amounts are core-hours."""

    name: str
    is_group: bool = False
    group: str | None = None  # a submitter's group, or a group's parent
    since: datetime
    until: datetime
    used: float | None = None
    due: float | None = None  # what its quota or share allowed of what it wanted
    wanted: float | None = None
    starts: int | None = None
    wait_median: float | None = None  # seconds
    wait_90: float | None = None
    evicted: int | None = None
    lost: float | None = None
    short: dict[Cause, float] | None = None  # hours below its due
    covered: float = 1.0  # the part of the period that the input covers

    @property
    def hours(self) -> float:
        return (self.until.timestamp() - self.since.timestamp()) / HOUR

    @property
    def depth(self) -> int:
        """How many groups it is shown under."""
        return self.group.count(".") + 1 if self.group else 0

    def mean(self, field: str) -> float | None:
        """An amount as cores, over the time that is covered."""
        amount: float | None = getattr(self, field)
        return amount / (self.hours * self.covered) if amount is not None and self.covered else None


class Usage(Record, frozen=True, kw_only=True):
    periods: list[list[UsageRow]]  # in each, a group comes before its subgroups and its submitters
    size: float | None  # of the pool, in cores
    simulated: bool = False
    remarks: list[str] = []
