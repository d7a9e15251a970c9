"""What is concluded from many cycles: a report or a what-if."""

from datetime import datetime

from negotop.model.capacity import Capacity
from negotop.model.codes import State
from negotop.model.concluded import Span, Standing
from negotop.model.record import Record


class SubmitterTotals(Record, frozen=True, kw_only=True):
    latest: Standing
    matches: int
    starts: int
    rejections: int | None


class Summary(Record, frozen=True, kw_only=True):
    states: dict[State, int]  # how many cycles ended in each
    first: datetime | None
    last: datetime | None
    simulated: bool
    matches: int | None
    rejections: int | None
    starts: int | None
    submitters: list[SubmitterTotals]  # the most matched first
    spans: list[Span]  # the most important first
    remarks: list[str]
    capacity: Capacity | None  # the latest that was known
    capacity_at: datetime | None


class Tally(Record, frozen=True, kw_only=True):
    """One submitter or group over a simulated run."""

    matched: int = 0
    usage: float = 0.0  # the mean, after each cycle's matches
    waiting: int = 0  # after the last cycle
    outcome: str = ""  # in the last cycle


class Contrast(Record, frozen=True, kw_only=True):
    """One submitter or group, without a change and with it."""

    name: str
    depth: int
    is_group: bool
    before: Tally
    after: Tally


class Comparison(Record, frozen=True, kw_only=True):
    cycles: int
    rows: list[Contrast]
    remarks: list[str]

    @property
    def differs(self) -> bool:
        return any(row.before != row.after for row in self.rows)
