"""The matches and the rejections of the chosen submitters."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from negotop.model import OUTCOMES, Cycle, Match, Reason, Start
from negotop.widgets.canvas import Ink
from negotop.widgets.table import Column, Table
from negotop.words import UNKNOWN, number, short, span

_NEEDS_LOG = "Only the NegotiatorLog has these."


def _job_order(job: str | None) -> tuple[int, ...] | None:
    return tuple(map(int, job.split("."))) if job and job.replace(".", "").isdecimal() else None


def _user(name: str | None) -> str:
    """Without its group, which the table above gives."""
    return short(name).rpartition(".")[2] if name else UNKNOWN


def _slot(event: Match | Start) -> str:
    """Without its domain."""
    slot, at, host = (event.slot or UNKNOWN).rpartition("@")
    return slot + at + (host if host[:1].isdecimal() else host.partition(".")[0])


def _note(event: Match | Start) -> Ink:
    if isinstance(event, Start):
        return Ink("started" if event.via in (None, "match") else str(event.via), "good")
    if event.preempted:
        return Ink(f"preempts {short(event.preempted)}", "warning")
    return Ink("offline slot" if event.offline else "matched", "dim")


def _wait(event: Match | Start, field: str) -> str:
    seconds = getattr(event, field, None)
    return "" if seconds is None else span(seconds)


_MATCH_COLUMNS: list[Column[Match | Start]] = [
    Column("job", 7, lambda event: event.job or UNKNOWN, lambda event: _job_order(event.job), grow=4),
    Column("user", 8, lambda event: _user(event.submitter), lambda event: event.submitter, grow=8, spare=1),
    Column("slot", 18, _slot, lambda event: event.slot, grow=18),
    Column("", 17, _note, lambda event: _note(event).text, grow=10, spare=2),
]
_START_COLUMNS: list[Column[Match | Start]] = [
    Column("job", 6, lambda event: event.job or UNKNOWN, lambda event: _job_order(event.job), grow=3),
    Column("user", 6, lambda event: _user(event.submitter), lambda event: event.submitter, grow=8, spare=2),
    Column("slot", 12, _slot, lambda event: event.slot, grow=14),
    Column(
        "to match", 8, lambda e: _wait(e, "match_wait"), lambda e: getattr(e, "match_wait", None), right=True, spare=3
    ),
    Column("to start", 8, lambda e: _wait(e, "start_wait"), lambda e: getattr(e, "start_wait", None), right=True),
    Column("", 8, _note, lambda event: _note(event).text, grow=14),
]


class Matches(Table[Match | Start]):
    def __init__(self) -> None:
        super().__init__(_MATCH_COLUMNS, key=lambda event: event[:3], id="matches")

    def show_cycle(self, cycle: Cycle, members: set[str] | None, text_filter: str) -> None:
        matches: Sequence[Match] = cycle.matches if members is None else _matches_of(cycle, members)
        starts = [start for start in cycle.starts or () if members is None or start.submitter in members]
        title = f"2 Matches {len(matches):,}" + (f" · starts {len(starts):,}" if cycle.starts is not None else "")
        events: Sequence[Match | Start] = _paired(matches, starts) if starts else matches
        if text_filter:
            events = [e for e in events if text_filter in f"{e.job} {e.submitter} {e.slot}".lower()]
        logged = cycle.origin != "collector"
        self.set_title(title if logged else "2 Matches")
        self.show(events, "None." if logged else _NEEDS_LOG, _MATCH_COLUMNS if cycle.starts is None else _START_COLUMNS)


def _matches_of(cycle: Cycle, members: set[str]) -> list[Match]:
    """Matches are in the order of their turns, so a submitter's are found without looking at the others'."""
    turns = (number for number, turn in enumerate(cycle.turns) if turn.submitter in members)
    bounds = ([bisect_left(cycle.matches, edge, key=attrgetter("turn")) for edge in (n, n + 1)] for n in turns)
    return [match for start, end in bounds for match in cycle.matches[start:end]]


def _paired(matches: Sequence[Match], starts: list[Start]) -> list[Match | Start]:
    """A match that led to a start is shown as that start, unless it preempted someone."""
    begun = Counter((start.submitter, _machine(start.slot)) for start in starts if start.via == "match")
    events: list[Match | Start] = []
    for match in matches:
        key = (match.submitter, _machine(match.slot))
        if begun[key] <= 0 or match.preempted:
            events.append(match)
        begun[key] -= 1
    return [*events, *starts]


def _machine(slot: str | None) -> str:
    return (slot or "").rpartition("@")[2]


class Refused(NamedTuple):
    reason: Reason
    who: str


_REJECTION_COLUMNS: list[Column[Refused]] = [
    Column(
        "jobs",
        5,
        lambda r: f"~{number(r.reason.jobs)}" if r.reason.jobs else UNKNOWN,
        lambda r: r.reason.jobs,
        right=True,
        grow=2,
    ),
    Column("cause", 10, lambda row: OUTCOMES[row.reason.cause], lambda row: row.reason.cause, grow=6),
    Column("of", 10, lambda row: row.who, lambda row: row.who, grow=8, spare=1),
    Column("logged as", 21, lambda row: Ink(row.reason.words, "dim"), lambda row: row.reason.words, grow=14),
]


class Rejections(Table[Refused]):
    def __init__(self) -> None:
        super().__init__(_REJECTION_COLUMNS, key=lambda row: row.reason[:2], id="rejections")

    def show_cycle(self, cycle: Cycle, members: set[str] | None, text_filter: str) -> None:
        alike: dict[tuple[str, str], list[tuple[str, Reason]]] = {}
        for standing in cycle.standings:
            for reason in standing.reasons if members is None or standing.name in members else ():
                if not text_filter or text_filter in f"{standing.name} {OUTCOMES[reason.cause]} {reason.words}".lower():
                    alike.setdefault(reason[:2], []).append((standing.name, reason))
        rows = []
        for (name, first), *others in alike.values():
            jobs = sum(reason.jobs or 0 for reason in (first, *(reason for _, reason in others)))
            who = f"{len(others) + 1:,} users" if others else f"{_user(name)} {first.job}"
            rows.append(Refused(first._replace(jobs=jobs or None), who))
        rows.sort(key=lambda row: -(row.reason.jobs or 0))
        self.set_title("3 Rejections")
        empty = "None." if cycle.reasons_logged else "Not logged: D_MATCH is off."
        self.show(rows, _NEEDS_LOG if cycle.origin == "collector" else empty)
