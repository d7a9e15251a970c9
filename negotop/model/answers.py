"""What `why` says."""

from datetime import datetime

from negotop.model.causes import Cause, Outcome
from negotop.model.codes import Basis, Idle, Verdict
from negotop.model.forecast import Forecast
from negotop.model.record import Record

ITEM = "- "  # begins a line that is one of a list


class Remedy(Record, frozen=True, kw_only=True):
    """One that the engine was run with, and that gave the asker more."""

    change: str | None  # as --set takes it; None for a change to the job
    effect: str


class Answer(Record, frozen=True, kw_only=True):
    subject: str
    cause: Outcome | Idle  # for a machine, the cause of its idle cores
    lines: tuple[str, ...]
    basis: Basis
    machines: dict[Verdict, int] | None = None
    jobs: dict[Cause, int] | None = None  # of a submitter or a group: those that wait, by cause
    remedies: tuple[Remedy, ...] = ()
    from_pool: bool = False  # else it rests on the log alone
    as_of: datetime | None = None
    forecast: Forecast | None = None
    in_time: tuple[Remedy, ...] = ()  # remedies that a forecast has proven
