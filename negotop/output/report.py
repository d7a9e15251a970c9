"""The summary that `negotop report` prints for people."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from negotop.model import Cycle, Standing
from negotop.output.layout import paragraph, table
from negotop.output.spans import Span, Spans
from negotop.words import MARKS, clock, count, listing, matches, number, short, span, stamp, waiting

_ORDINARY_SHOWN = 5
_ALIKE_SHOWN = 2


class Report:
    """Takes cycles one at a time, and keeps only totals."""

    def __init__(self) -> None:
        self.cycles = 0
        self._states: Counter[str] = Counter()
        self._first: datetime | None = None
        self._last: Cycle | None = None
        self._totals: list[int | None] = [None, None]
        self._matched: Counter[str] = Counter()
        self._rejected: Counter[str] = Counter()
        self._started: Counter[str] = Counter()
        self._latest: dict[str, Standing] = {}
        self._spans = Spans()
        self._remarks: dict[str, None] = {}

    def add(self, cycle: Cycle) -> None:
        self.cycles += 1
        self._states[cycle.state] += 1
        self._first, self._last = self._first or cycle.start, cycle
        self._totals = [
            old if new is None else (old or 0) + new for old, new in zip(self._totals, cycle.totals, strict=True)
        ]
        self._rejected.update([rejection.submitter for rejection in cycle.rejections])
        self._started.update([start.submitter or "" for start in cycle.starts or ()])
        for standing in cycle.standings:
            if not standing.is_group:
                self._latest[standing.name] = standing
                self._matched[standing.name] += standing.matched or 0
        for finding in cycle.findings:
            self._spans.add(cycle, finding)
        self._remarks |= dict.fromkeys(cycle.remarks)

    def lines(self) -> Iterator[str]:
        if not self._last:
            yield "No negotiation cycles."
            return
        if self._last.origin == "engine":
            yield from ("SIMULATED", "")
        yield from self.findings()
        yield from self._summary(self._last)
        yield from self._table(self._last)
        yield from self.remarks()

    def findings(self) -> Iterator[str]:
        """Every kind of fault and warning, then as much ordinary competition as is worth reading."""
        kinds: dict[str, list[Span]] = {}
        for each in self._spans.by_importance():
            kinds.setdefault(each.finding.code, []).append(each)
        ordinary = 0
        for spans in kinds.values():
            if (ordinary := ordinary + (spans[0].finding.level == "info")) > _ORDINARY_SHOWN:
                break
            shown = 1 if spans[0].finding.level == "info" or len(spans) > _ALIKE_SHOWN else _ALIKE_SHOWN
            for each in spans[:shown]:
                yield from describe(each)
            if others := [short(each.finding.subject or "") for each in spans[shown:]]:
                yield from paragraph(f"Also {listing(others, 5)}.", "  ", "  ")
            yield ""
        if not kinds:
            yield from ("No findings.", "")

    def remarks(self) -> Iterator[str]:
        if self._remarks:
            yield ""
        for remark in self._remarks:
            yield from paragraph(remark, "Note: ", "      ")

    def _summary(self, last: Cycle) -> Iterator[str]:
        odd = ", ".join(f"{n:,} {state}" for state, n in self._states.items() if state != "finished")
        period = f"at {stamp(last.start)}" if self.cycles == 1 else f"from {stamp(self._first)} to {stamp(last.start)}"
        made, refused = self._totals
        totals = [
            "matches unknown" if made is None else matches(made),
            "rejections not logged" if refused is None else count(refused, "rejection"),
            *([count(self._started.total(), "job start")] if last.starts is not None else []),
        ]
        yield f"{count(self.cycles, 'cycle')}{f' ({odd})' if odd else ''} {period}: {', '.join(totals)}"

    def _table(self, last: Cycle) -> Iterator[str]:
        if not self._latest:
            return
        rows = [["submitter", "matches", "starts", "rejections", "priority", "waiting", "last outcome"]]
        for name in sorted(self._latest, key=lambda name: (-self._matched[name], name)):
            standing = self._latest[name]
            rejected = None if self._totals[1] is None else self._rejected[name]
            counts = (self._matched[name], self._started[name], rejected, standing.priority)
            rows.append(
                [name, *map(number, counts), waiting(standing.waiting, standing.waiting_exact), standing.outcome]
            )
        if last.starts is None:
            rows = [row[:2] + row[3:] for row in rows]
        yield ""
        yield from table(rows, "<" + ">" * (len(rows[0]) - 2) + "<")


def describe(each: Span) -> Iterator[str]:
    finding = each.finding
    yield f"{MARKS[finding.level]} {finding.code} ({finding.basis} {each.when})"
    yield from paragraph(finding.text, "  ", "  ")


def running_commentary(cycle: Cycle) -> Iterator[str]:
    """For --follow: a line for the cycle, and its faults and warnings as they begin."""
    made, refused = cycle.totals
    took = f" in {span(cycle.duration)}" if cycle.duration is not None else ""
    yield f"{clock(cycle.start)}  {cycle.state}{took}: matches {number(made)}, rejections {number(refused)}"
    for finding in cycle.findings:
        if finding.cycles == 1 and finding.level != "info":
            yield from paragraph(finding.text, f"  {MARKS[finding.level]} ", "    ")
