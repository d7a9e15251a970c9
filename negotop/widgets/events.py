"""The matches and the rejections of the chosen submitters."""

from typing import NamedTuple

from msgspec.structs import replace

from negotop.diagnose.selection import Members, matches_of, paired, starts_of
from negotop.model.causes import Cause
from negotop.model.codes import Origin, Via
from negotop.model.concluded import Explained, Reason
from negotop.model.observed import Cycle, Match, Start
from negotop.readable import UNKNOWN, host, number, short, span, user
from negotop.widgets.canvas import Ink
from negotop.widgets.table import Column, Table

_NEEDS_LOG = "only in the log"


def _job_order(job: str | None) -> tuple[int, ...] | None:
    return tuple(map(int, job.split("."))) if job and job.replace(".", "").isdecimal() else None


def _user(name: str | None) -> str:
    return user(name) if name else UNKNOWN


def _slot(event: Match | Start) -> str:
    return host(event.slot or UNKNOWN)


def _note(event: Match | Start) -> Ink:
    if isinstance(event, Start):
        return Ink("started" if event.via in (None, Via.MATCH) else str(event.via), "good")
    if event.preempted:
        return Ink(f"preempts {short(event.preempted)}", "warning")
    return Ink("offline slot" if event.offline else "matched", "dim")


def _wait(event: Match | Start, field: str) -> str:
    seconds = getattr(event, field, None)
    return "" if seconds is None else span(seconds)


_MATCH_COLUMNS: list[Column[Match | Start]] = [
    Column(
        "job", 7, lambda event: event.job or UNKNOWN, lambda event: _job_order(event.job), grow=4
    ),
    Column(
        "user",
        8,
        lambda event: _user(event.submitter),
        lambda event: event.submitter,
        grow=8,
        spare=1,
    ),
    Column("slot", 18, _slot, lambda event: event.slot, grow=18),
    Column("", 17, _note, lambda event: _note(event).text, grow=10, spare=2),
]
_START_COLUMNS: list[Column[Match | Start]] = [
    Column(
        "job", 6, lambda event: event.job or UNKNOWN, lambda event: _job_order(event.job), grow=3
    ),
    Column(
        "user",
        6,
        lambda event: _user(event.submitter),
        lambda event: event.submitter,
        grow=8,
        spare=2,
    ),
    Column("slot", 12, _slot, lambda event: event.slot, grow=14),
    Column(
        "to match",
        8,
        lambda e: _wait(e, "match_wait"),
        lambda e: getattr(e, "match_wait", None),
        right=True,
        spare=3,
    ),
    Column(
        "to start",
        8,
        lambda e: _wait(e, "start_wait"),
        lambda e: getattr(e, "start_wait", None),
        right=True,
    ),
    Column("", 8, _note, lambda event: _note(event).text, grow=14),
]


class Matches(Table[Match | Start]):
    def __init__(self) -> None:
        super().__init__(
            _MATCH_COLUMNS, key=lambda event: (event.job, event.submitter, event.slot), id="matches"
        )

    def show_cycle(self, cycle: Cycle, members: Members, text_filter: str) -> None:
        if cycle.origin is Origin.COLLECTOR:
            self.set_title(f"2 Matches: {_NEEDS_LOG}")
            self.show([], "", _MATCH_COLUMNS)
            return
        matches, starts = matches_of(cycle, members), starts_of(cycle, members)
        events = paired(matches, starts)
        if text_filter:
            events = [e for e in events if text_filter in f"{e.job} {e.submitter} {e.slot}".lower()]
        title, columns = f"2 Matches {len(matches):,}", _MATCH_COLUMNS
        if cycle.starts is not None:
            title, columns = f"{title} · starts {len(starts):,}", _START_COLUMNS
        self.set_title(title)
        self.show(events, "None.", columns)


class Refused(NamedTuple):
    reason: Reason
    who: str


_REJECTION_COLUMNS: list[Column[Refused]] = [
    Column(
        "jobs",
        7,
        lambda r: f"~{number(r.reason.jobs)}" if r.reason.jobs else UNKNOWN,
        lambda r: r.reason.jobs,
        right=True,
    ),
    Column("cause", 15, lambda row: row.reason.cause.label, lambda row: row.reason.cause, grow=1),
    Column("of", 10, lambda row: row.who, lambda row: row.who, grow=8),
    Column(
        "logged as",
        21,
        lambda row: Ink(row.reason.words, "dim"),
        lambda row: row.reason.words,
        grow=14,
        spare=1,
    ),
]


class Rejections(Table[Refused]):
    def __init__(self) -> None:
        super().__init__(
            _REJECTION_COLUMNS,
            key=lambda row: (row.reason.cause, row.reason.words),
            id="rejections",
        )

    def show_cycle(self, explained: Explained, members: Members, text_filter: str) -> None:
        alike: dict[tuple[Cause, str], list[Refused]] = {}
        for standing in explained.standings:
            if members is not None and standing.name not in members:
                continue
            for reason in standing.reasons:
                words = (
                    f"{standing.name} {reason.cause.label} {reason.words}" if text_filter else ""
                )
                if text_filter in words.lower():
                    row = Refused(reason, standing.name)
                    alike.setdefault((reason.cause, reason.words), []).append(row)
        rows = sorted(map(_as_one_row, alike.values()), key=lambda row: -(row.reason.jobs or 0))
        empty = _when_empty(explained.cycle)
        self.set_title("3 Rejections" if rows else f"3 Rejections: {empty}")
        self.show(rows)


def _as_one_row(rows: list[Refused]) -> Refused:
    first = rows[0]
    if len(rows) == 1:
        return Refused(first.reason, f"{_user(first.who)} {first.reason.job}")
    jobs = sum(row.reason.jobs or 0 for row in rows)
    return Refused(replace(first.reason, jobs=jobs or None), f"{len(rows):,} users")


def _when_empty(cycle: Cycle) -> str:
    if cycle.origin is Origin.COLLECTOR:
        return _NEEDS_LOG
    return "none" if cycle.reasons_logged else "not logged, D_MATCH is off"


def rows_of_events(explained: Explained) -> int:
    """About how many the longer of the two tables has for the whole pool."""
    cycle = explained.cycle
    reasons = {(each.cause, each.words) for one in explained.standings for each in one.reasons}
    return max(len(cycle.matches), len(cycle.starts or ()), len(reasons))
