"""What is concluded from many cycles: a report."""

from datetime import datetime, timedelta

from negotop.model.capacity import Capacity
from negotop.model.changes import DatedChanges
from negotop.model.codes import State
from negotop.model.concluded import Span, Standing
from negotop.model.observed import StartsSeen
from negotop.model.record import Record
from negotop.model.usage import UsageRow


class SubmitterTotals(Record, frozen=True, kw_only=True):
    latest: Standing
    matches: int
    starts: int
    rejections: int | None


class GroupTotals(Record, frozen=True, kw_only=True):
    latest: Standing
    matches: int
    held: float | None  # the mean, if most cycles show it
    due: float | None


class Summary(Record, frozen=True, kw_only=True):
    states: dict[State, int]  # how many cycles ended in each
    first: datetime | None
    last: datetime | None
    simulated: bool
    matches: int | None
    rejections: int | None
    starts: int | None
    expected_starts: StartsSeen
    submitters: list[SubmitterTotals]  # the most matched first
    groups: list[GroupTotals]
    spans: list[Span]  # the most important first
    remarks: list[str]
    capacity: Capacity | None  # the latest that was known
    capacity_at: datetime | None
    changes: DatedChanges
    pool_use: UsageRow | None  # over the time for which the pool was at hand

    @property
    def spans_days(self) -> bool:
        """Whether a time of day may come twice in it."""
        return not (self.first and self.last and self.last - self.first < timedelta(days=1))
