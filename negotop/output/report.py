"""The summary that `negotop report` prints for people."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from negotop.model.capacity import Capacity
from negotop.model.codes import Code, Idle, Level, State
from negotop.model.concluded import Explained, Span
from negotop.model.observed import StartsSeen
from negotop.model.summaries import GroupTotals, SubmitterTotals, Summary
from negotop.model.usage import HOUR, WHOLE, UsageRow
from negotop.output.layout import notes, paragraph, table
from negotop.output.shortening import foremost, left_out
from negotop.output.story import changes_before, story_lines
from negotop.readable import (
    MARKS,
    clock,
    count,
    listing,
    matches,
    number,
    percent,
    period,
    short,
    size,
    span,
    stamp,
    waiting,
)
from negotop.words.changes import change_lines
from negotop.words.cores import busy_in_words, idle_in_words
from negotop.words.usage import pool_use_in_words

_ORDINARY_SHOWN = 3
_ALIKE_SHOWN = 2
_Totals = GroupTotals | SubmitterTotals


def report_lines(summary: Summary, in_full: bool = False) -> Iterator[str]:
    if not summary.states:
        yield "No negotiation cycles."
        return
    if summary.simulated:
        yield "SIMULATED"
        yield ""
    yield from story_lines(summary, in_full)
    yield from _findings(summary, in_full)
    yield f"{_cycles(summary)}: {_totals(summary)}"
    yield from _expected_starts(summary.expected_starts)
    if summary.pool_use:
        yield ""
        yield from paragraph(_over_the_period(summary.pool_use))
    if summary.capacity:
        yield ""
        yield from _capacity(summary.capacity, summary.capacity_at)
    if summary.groups:
        yield ""
        yield from _groups(summary, in_full)
    if summary.submitters:
        yield ""
        yield from _submitters(summary, in_full)
    yield from notes(summary.remarks)


def running_commentary(explained: Explained) -> Iterator[str]:
    """For --follow: a line for the cycle, and its faults and warnings as they begin."""
    cycle = explained.cycle
    line = f"{clock(cycle.start)}  {cycle.state}"
    if cycle.duration is not None:
        line += f" in {span(cycle.duration)}"
    made, refused = number(cycle.total_matches), number(cycle.total_rejections)
    yield f"{line}: matches {made}, rejections {refused}"
    for text in change_lines(cycle.changes):
        yield from paragraph(text, f"  {MARKS['change']} ", "    ")
    for finding in explained.findings:
        if finding.cycles == 1 and finding.level is not Level.INFO:
            yield from paragraph(finding.text, f"  {MARKS[finding.level]} ", "    ")


def _findings(summary: Summary, in_full: bool) -> Iterator[str]:
    """Every kind of fault and warning, then as much ordinary competition as is worth reading."""
    if not summary.spans:
        yield "No findings."
        yield ""
    kinds: dict[Code, list[Span]] = {}
    for each in summary.spans:
        kinds.setdefault(each.finding.code, []).append(each)
    ordinary = [code for code, alike in kinds.items() if alike[0].finding.level is Level.INFO]
    passed_over = [] if in_full else ordinary[_ORDINARY_SHOWN:]
    for code, alike in kinds.items():
        if code in passed_over:
            continue
        is_one_enough = code in ordinary or len(alike) > _ALIKE_SHOWN
        shown = 1 if is_one_enough and not in_full else len(alike)
        for each in alike[:shown]:
            finding = each.finding
            when = period(each.first, each.last, each.cycles, summary.spans_days)
            yield f"{MARKS[finding.level]} {finding.code} ({finding.basis} {when})"
            for text in (finding.text, *changes_before(each, summary)):
                yield from paragraph(text, "  ", "  ")
        others = [short(each.finding.subject or "") for each in alike[shown:]]
        if others:
            yield from paragraph(f"Also {listing(others, 3)}.", "  ", "  ")
        yield ""
    if passed_over:
        yield from paragraph(f"(Also {listing(passed_over, 6)}; --all shows every finding.)")
        yield ""


def _cycles(summary: Summary) -> str:
    total = sum(summary.states.values())
    odd = [f"{n:,} {state}" for state, n in summary.states.items() if state is not State.FINISHED]
    text = count(total, "cycle")
    if odd:
        text += f" ({', '.join(odd)})"
    if total == 1:
        return f"{text} at {stamp(summary.last)}"
    return f"{text} from {stamp(summary.first)} to {stamp(summary.last)}"


def _totals(summary: Summary) -> str:
    totals = ["matches unknown" if summary.matches is None else matches(summary.matches)]
    if summary.rejections is not None:
        totals.append(count(summary.rejections, "rejection"))
    elif not summary.simulated:
        totals.append("rejections not logged")
    if summary.starts is not None:
        totals.append(count(summary.starts, "job start"))
    return ", ".join(totals)


def _expected_starts(seen: StartsSeen) -> Iterator[str]:
    came, expected = seen.started, seen.started + seen.missed
    if expected:
        starts = count(expected, "start")
        yield f"Of the {starts} that negotop expected, {came:,} came ({percent(came / expected)})."


def _over_the_period(use: UsageRow) -> str:
    text = pool_use_in_words(use)
    if use.covered < WHOLE:
        text += f" That is of the {span(use.hours * use.covered * HOUR)} that the input covers."
    return text


def _capacity(capacity: Capacity, moment: datetime | None) -> Iterator[str]:
    uses = {"cores": capacity.cores, "GPUs": capacity.gpus, "memory": capacity.memory}
    uses = {name: use for name, use in uses.items() if use.total or name == "cores"}

    def row(title: str, amounts: Iterable[float]) -> list[str]:
        shows = (size if name == "memory" else number for name in uses)
        return [
            title,
            *(show(each) if each else "-" for show, each in zip(shows, amounts, strict=True)),
        ]

    age = f" (slots read within {span(capacity.age)})" if capacity.age else ""
    rows = [
        [f"at {clock(moment)}{age}", *uses],
        row("running", (use.running for use in uses.values())),
    ]
    for cause in Idle:
        if any(cause in use.idle for use in uses.values()):
            rows.append(
                row(f"idle: {cause.label}", (use.idle.get(cause, 0) for use in uses.values()))
            )
    rows.append(row("in all", (use.total for use in uses.values())))
    yield from paragraph(f"{busy_in_words(capacity)}. {idle_in_words(capacity)}")
    yield from table(rows, "<" + ">" * len(uses))


def _groups(summary: Summary, in_full: bool) -> Iterator[str]:
    shown = summary.groups if in_full else foremost(summary.groups, _waiting, _held)
    rows = [["group", "quota", "mean held", "mean due", "matches", "waiting", "most of its jobs"]]
    for totals in shown:
        latest = totals.latest
        figures = map(number, (latest.entitled, totals.held, totals.due, totals.matches))
        jobs = waiting(latest.waiting, latest.waiting_exact)
        rows.append([latest.name, *figures, jobs, latest.why.label])
    yield from table(rows, "<>>>>><")
    yield from _the_rest(summary.groups, shown, "group")


def _submitters(summary: Summary, in_full: bool) -> Iterator[str]:
    every = summary.submitters
    shown = every if in_full else foremost(every, _waiting, _matched)
    titles = [
        "submitter",
        "matches",
        "starts",
        "rejections",
        "priority",
        "running",
        "waiting",
        "last outcome",
    ]
    if summary.starts is None:
        titles.remove("starts")
    if summary.simulated and summary.rejections is None:
        titles.remove("rejections")
    if not summary.capacity:
        titles.remove("running")
    rows = [titles]
    for totals in shown:
        latest = totals.latest
        cells = {
            "submitter": latest.name,
            "matches": number(totals.matches),
            "starts": number(totals.starts),
            "rejections": number(totals.rejections),
            "priority": number(latest.priority),
            "running": number(latest.running),
            "waiting": waiting(latest.waiting, latest.waiting_exact),
            "last outcome": latest.why.label,
        }
        rows.append([cells[title] for title in titles])
    yield from table(rows, "<" + ">" * (len(titles) - 2) + "<")
    yield from _the_rest(every, shown, "submitter")


def _waiting(totals: _Totals) -> float:
    return totals.latest.waiting or 0


def _held(totals: GroupTotals) -> float:
    return totals.held or 0


def _matched(totals: SubmitterTotals) -> tuple[int, float]:
    return totals.matches, totals.latest.running or 0


def _the_rest(every: Sequence[_Totals], shown: Sequence[_Totals], noun: str) -> Iterator[str]:
    with_jobs = sum(map(bool, map(_waiting, every))) - sum(map(bool, map(_waiting, shown)))
    remark = f", {with_jobs:,} with jobs waiting" if with_jobs else ""
    return left_out(len(every) - len(shown), noun, remark)
