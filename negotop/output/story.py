"""The opening of a report: what broke and what was changed, in order, and what is still wrong."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from negotop.model.changes import NEGOTIATOR, Change, ChangeKind, DatedChanges
from negotop.model.codes import Code, Level, Scope
from negotop.model.concluded import Finding, Span
from negotop.model.summaries import Summary
from negotop.output.layout import paragraph
from negotop.output.shortening import MOST_ROWS, left_out
from negotop.readable import MARKS, clock, listing, short, stamp
from negotop.words.changes import change_lines

_JUST_BEFORE = timedelta(minutes=10)
_OF_A_HOST = (Code.STALLED, Code.BLACK_HOLE, Code.CLAIMS_FAILING)
_OF_JOBS_OWN_MAKING = (Code.HOLD_LOOP, Code.FAILING_JOBS, Code.HELD_JOBS, Code.OVER_REQUESTING)
# Accounts, like the negotiator's knobs, only share out the machines that would take a job.
# A job that a START keeps out is refused, so it does not count as one that never fits.
_NEVER_CAUSED_BY = {
    Code.NEVER_FITS: (ChangeKind.ACCOUNT, ChangeKind.MACHINES_JOINED, ChangeKind.MACHINE_POLICY),
    Code.REFUSED: (ChangeKind.ACCOUNT,),
}
Show = Callable[[datetime | None], str]


class _Event(NamedTuple):
    moment: datetime | None
    mark: str
    text: str


def story_lines(summary: Summary, in_full: bool) -> Iterator[str]:
    troubles = [each for each in summary.spans if each.finding.level is not Level.INFO]
    if not summary.changes and (summary.first == summary.last or not troubles):
        return
    show = _show_for(summary)
    changes = _events_of(summary.changes)
    latest = changes if in_full else changes[-MOST_ROWS:]
    events = [*latest, *_beginnings(troubles, show)]
    yield "What happened:"
    for moment, mark, text in sorted(events, key=lambda each: each.moment or datetime.min):
        opening = f"  {show(moment)}  {mark} "
        yield from paragraph(text, opening, " " * len(opening))
    yield from left_out(len(changes) - len(latest), "change", " before these")
    yield from paragraph(_still_wrong(troubles, show(summary.last)))
    yield ""


def changes_before(span: Span, summary: Summary) -> Iterator[str]:
    """Those just before a warning or a fault began, which may or may not be why."""
    began, finding = span.first, span.finding
    if not began or finding.level is Level.INFO or began == summary.first:
        return
    show = _show_for(summary)
    near = [
        (moment, [each for each in changes if _may_bear_on(finding, each)])
        for moment, changes in summary.changes
        if moment and began - _JUST_BEFORE <= moment <= began
    ]
    for event in _events_of(near)[-2:]:
        yield f"Just before, at {show(event.moment)}: {event.text}"


def _may_bear_on(finding: Finding, change: Change) -> bool:
    """What has gone wrong on one host is not laid beside changes to the others."""
    if finding.code in _OF_JOBS_OWN_MAKING:
        return False
    if finding.code is Code.UNKNOWN_GROUP:
        return change.subject == "GROUP_NAMES"
    if harmless := _NEVER_CAUSED_BY.get(finding.code):
        return change.kind not in harmless and change.what != NEGOTIATOR
    if finding.code not in _OF_A_HOST or not finding.subject:
        return True
    return any(finding.subject in name for name in (change.what, *change.subjects))


def _show_for(summary: Summary) -> Show:
    return stamp if summary.spans_days else clock


def _events_of(dated: DatedChanges) -> list[_Event]:
    return [
        _Event(moment, MARKS["change"], line)
        for moment, changes in dated
        for line in change_lines(changes)
    ]


def _by_code(spans: Sequence[Span]) -> dict[Code, list[Span]]:
    alike: dict[Code, list[Span]] = {}
    for span in spans:
        alike.setdefault(span.finding.code, []).append(span)
    return alike


def _named(alike: Sequence[Span]) -> str:
    code, subjects = alike[0].finding.code, _subjects(alike)
    return f"{code} ({subjects})" if subjects else code


def _subjects(alike: Sequence[Span]) -> str:
    is_a_host = alike[0].finding.code in _OF_A_HOST
    subjects = (each.finding.subject for each in alike)
    return listing([name if is_a_host else short(name) for name in subjects if name])


def _beginnings(troubles: Sequence[Span], show: Show) -> Iterator[_Event]:
    for alike in _by_code(troubles).values():
        first = min((each.first for each in alike if each.first), default=None)
        last = max((each.last for each in alike if each.last), default=None)
        still = [each for each in alike if each.still_holds]
        if still:
            ending = ", and still so" + (
                "" if len(still) == len(alike) else f" for {_subjects(still)}"
            )
        else:
            ending = "" if first == last else f", last seen at {show(last)}"
        yield _Event(first, MARKS[alike[0].finding.level], f"{_named(alike)}{ending}.")


def _still_wrong(troubles: Sequence[Span], when: str) -> str:
    def names(scope: Scope) -> str:
        still = [each for each in troubles if each.still_holds and each.finding.scope is scope]
        return listing([_named(alike) for alike in _by_code(still).values()], 6)

    pools, users = names(Scope.POOL), names(Scope.USER)
    text = (
        f"Still wrong at {when}: {pools}."
        if pools
        else f"Nothing is wrong with the pool at {when}."
    )
    return f"{text} Users' own troubles: {users}." if users else text
