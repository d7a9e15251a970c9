"""What is concluded from many cycles: a report, a what-if, the answer to `why`."""

from datetime import datetime

from negotop.model.codes import Origin, State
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


class Trail(Record, frozen=True, kw_only=True):
    """One submitter or group, as of the last cycle that had it."""

    standing: Standing
    start: datetime | None
    origin: Origin
    cycles: int
    matched: int
    spans: list[Span]  # the most important first
    essential: list[Span]  # those that the answer is incomplete without


class Answer(Record, frozen=True, kw_only=True):
    """One part of what `why` says: about a job, about its submitter, or both."""

    text: str = ""
    trail: Trail | None = None
