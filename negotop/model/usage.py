"""Who got what over a period."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from negotop.model.causes import Cause
from negotop.model.codes import Idle
from negotop.model.names import ROOT, WHOLE_POOL
from negotop.model.record import Record

HOUR = 3600
WHOLE = 0.95  # a period that is covered this far needs no word
Period = tuple[float, float]  # in seconds since the epoch
Key = TypeVar("Key")


class Stint(NamedTuple):
    """One wait of a job, and the run that ended it. Times are seconds since the epoch."""

    submitter: str
    cores: float
    queued: float | None  # None if it is not known when the job began to wait
    start: float
    end: float  # the same as `start` if the job got no slot
    ran: bool = True  # its program began, if only for an instant
    gpus: float = 0
    evicted: bool = False
    lost: float = 0  # seconds that the eviction threw away


class Quota(NamedTuple):
    name: str
    own: float  # for the group's own submitters
    whole: float  # with its subgroups


class DueBy(StrEnum):
    """Whose quotas, and which size of the pool, a due goes by."""

    THEN = "then"
    TODAY = "today"


class UsageRow(Record, frozen=True, kw_only=True):
    """Of one submitter, one group with its subgroups, or the whole pool. Amounts are core-hours."""

    name: str
    is_group: bool = False
    group: str | None = None  # a submitter's group, or a group's parent
    since: datetime
    until: datetime
    used: float | None = None
    gpu_hours: float | None = None
    due: float | None = None  # what its quota or share allowed of what it wanted
    due_by: DueBy | None = None
    wanted: float | None = None
    starts: int | None = None
    wait_median: float | None = None  # seconds
    wait_90: float | None = None
    evicted: int | None = None
    lost: float | None = None
    short: dict[Cause, float] | None = None  # hours below its due
    covered: float = 1.0  # the part of the period that the input covers
    # These three are of the whole pool alone.
    offered: float | None = None
    gpu_hours_offered: float | None = None
    idle: dict[Idle, float] | None = None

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

    def with_idle(self, causes: Mapping[Idle, float]) -> "UsageRow":
        """Of the whole pool. The causes are made to add up to all that was not used."""
        total = max(0, (self.offered or 0) - (self.used or 0))
        return replace(self, idle=_adding_up_to(total, causes, Idle.UNKNOWN))

    def with_short(self, causes: Mapping[Cause, float]) -> "UsageRow":
        """The causes are made to add up to all its time below its due."""
        total = sum((self.short or {}).values())
        return replace(self, short=_adding_up_to(total, causes, Cause.UNKNOWN))


def _adding_up_to(total: float, parts: Mapping[Key, float], rest: Key) -> dict[Key, float]:
    """The largest first. They shrink to fit, and never grow."""
    explained = sum(parts.values())
    scale = min(1, total / explained) if explained else 1
    scaled = {key: amount * scale for key, amount in parts.items()}
    scaled[rest] = scaled.get(rest, 0) + total - explained * scale
    largest_first = sorted(scaled, key=scaled.__getitem__, reverse=True)
    return {key: scaled[key] for key in largest_first if scaled[key] > 1e-6}


class Usage(Record, frozen=True, kw_only=True):
    periods: list[list[UsageRow]]  # each `in_order`
    simulated: bool = False
    remarks: list[str] = []


def in_order(rows: Iterable[UsageRow]) -> list[UsageRow]:
    """The whole pool. Then each group, followed by its own submitters and then its subgroups."""

    def place(row: UsageRow) -> tuple[object, ...]:
        group = (row.name if row.is_group else row.group) or ROOT
        among_groups = (row.name != WHOLE_POOL, group == ROOT, group.lower().split("."))
        return *among_groups, not row.is_group, -(row.used or 0), row.name

    return sorted(rows, key=place)
