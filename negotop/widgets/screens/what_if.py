"""Edit a change, and see the pool with and without it side by side."""

from collections.abc import Iterator
from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Footer, Input
from textual.worker import get_current_worker

from negotop.errors import Abandoned, NegotopError
from negotop.model.comparison import Comparison, Contrast
from negotop.model.search import Attempt, Search
from negotop.readable import MARKS, short
from negotop.whatif.experiments import Experimenter
from negotop.whatif.searches import search_with
from negotop.widgets.canvas import Ink, Line
from negotop.widgets.prose import Paragraph, Prose
from negotop.widgets.screens.overlay import Overlay
from negotop.widgets.search import attempt_columns, findings_of
from negotop.widgets.table import Column, Table
from negotop.widgets.two_series_chart import TwoSeriesChart
from negotop.words.comparison import (
    TITLES,
    conclusions,
    extent,
    fidelity,
    figures,
    shown_fields,
)

_HOW = (
    "Type changes, separated by ; and press enter. KNOB=VALUE sets any knob, and config=FILE many. "
    "factor:NAME=N, floor:NAME=N, ceiling:NAME=N and request:NAME:memory=1G change a submitter; "
    "move:GROUP:GROUP=0.1 moves quota; machines=+10, machines=+2:cpus=64 and drain=HOST change "
    "the pool. With more than 1 cycle it is run over time. "
    "KNOB=4..16; aim wait:NAME<=20m finds the least change that meets the aim."
)
_MORE_IS_BETTER = ("quota", "matched", "usage", "used")
_SPARE = {"wait_90": 1, "evicted": 2, "lost": 4, "quota": 3}


def _cell(field: str, row: Contrast) -> Line:
    old, new = figures(row, field)
    if new is None:
        return [Ink(old)]
    is_better = (_gain(field, row) > 0) == (field in _MORE_IS_BETTER)
    return [Ink(f"{old} → ", "dim"), Ink(new, "good" if is_better else "warning")]


def _gain(field: str, row: Contrast) -> float:
    before, after, _ = row.shift(field)
    return (after or 0) - (before or 0)


def _name(row: Contrast) -> Ink:
    return Ink("  " * row.depth + short(row.name), "strong" if row.is_group else "")


def _outcome(row: Contrast) -> Line:
    old, new = row.before[0].outcome, row.after[0].outcome
    return [Ink(old)] if old == new else [Ink(f"{old} → ", "dim"), Ink(new, "strong")]


_NAME: Column[Contrast] = Column("name", 19, _name, grow=14)


def _columns(comparison: Comparison) -> Iterator[Column[Contrast]]:
    yield _NAME
    for field in shown_fields(comparison):
        cell, gain = partial(_cell, field), partial(_gain, field)
        widths = (sum(len(ink.text) for ink in cell(row)) for row in comparison.rows)
        width = 1 + max(len(TITLES[field]), *widths)
        yield Column(TITLES[field], width, cell, gain, True, 2, _SPARE.get(field, 0))
    if comparison.until is None:
        yield Column("outcome", 17, _outcome, grow=20, spare=2)


def _notes(comparison: Comparison) -> Iterator[Paragraph]:
    sentences = [fidelity(comparison.errors)] if comparison.errors else []
    sentences += conclusions(comparison)
    if sentences:
        yield Paragraph(" ".join(sentences))
    for word, findings in (("Brings", comparison.brought), ("Ends", comparison.ended)):
        for finding in findings:
            lead = Ink(f"{MARKS[finding.level]} ", "warning" if word == "Brings" else "good")
            yield Paragraph(f"{word}: {finding.text}", lead=lead)
    yield from (Paragraph(f"Note: {remark}.", "dim") for remark in comparison.remarks)


class WhatIf(Overlay):
    AUTO_FOCUS = "#changes"

    def __init__(self, experimenter: Experimenter, cycles: int) -> None:
        super().__init__()
        self._experimenter = experimenter
        self._changes = Input(
            "; ".join(experimenter.changes),
            "GROUP_ACCEPT_SURPLUS=true; factor:alice=100",
            id="changes",
        )
        self._cycles = Input(
            str(experimenter.cycles or cycles), restrict=r"[0-9]{0,5}", id="cycles"
        )
        self._table = Table([_NAME], key=lambda row: row.name, id="comparison")
        self._attempts: Table[Attempt] = Table([], key=lambda row: row.label, id="attempts")
        self._chart = TwoSeriesChart("after", "before")
        self._comparison: Comparison | None = None

    def compose(self) -> ComposeResult:
        yield Horizontal(self._changes, self._cycles, id="question")
        yield self._attempts
        yield self._table
        yield self._chart
        yield Prose([Paragraph(_HOW, "dim")], id="notes")
        yield Footer(compact=True)

    def fill(self) -> None:
        self._changes.border_title = Content("What if")
        self._cycles.border_title = Content("cycles")
        self._table.set_title("SIMULATED")
        self._table.add_class("-driver")
        self._attempts.display = self._chart.display = False
        if self._changes.value:
            self.on_input_submitted()

    def on_input_submitted(self) -> None:
        changes = [change.strip() for change in self._changes.value.split(";") if change.strip()]
        self._say("Negotiating…")
        cycles = max(1, int(self._cycles.value or 1))
        self.run_worker(partial(self._run, changes, cycles), thread=True, exclusive=True)

    def on_table_moved(self) -> None:
        row, comparison = self._table.current, self._comparison
        has_curves = bool(row and comparison and comparison.until)
        self._chart.display = has_curves and not self._attempts.display
        if row and comparison and comparison.until:
            before, after = row.curves()
            self._chart.set_title(f"Running cores of {short(row.name)}")
            self._chart.show(after, before, comparison.since, comparison.until)

    def _say(self, text: str) -> None:
        self.query_one(Prose).show([Paragraph(text, "dim")])

    def _run(self, changes: list[str], cycles: int) -> None:
        worker = get_current_worker()

        def watch(done: float) -> None:
            if worker.is_cancelled:
                raise Abandoned
            self.app.call_from_thread(self._say, f"Negotiating… {done:.0%}")

        try:
            search = search_with(self._experimenter, changes, cycles, watch)
            if search:
                show = partial(self._show_search, search)
            else:
                show = partial(self._show, self._experimenter.run(changes, cycles, watch))
        except Abandoned:
            return
        except NegotopError as error:
            show = partial(self._show_error, error)
        if not worker.is_cancelled:
            self.app.call_from_thread(show)

    def _lay_out(self, attempts: bool, table: bool) -> None:
        self._attempts.display, self._table.display = attempts, table
        self._chart.display = False
        self.query_one(Prose).set_class(not table, "-roomy")

    def _show(self, comparison: Comparison) -> None:
        self._lay_out(attempts=False, table=True)
        self._comparison = comparison
        self._table.set_title(f"SIMULATED: before → after, {extent(comparison)}")
        self._table.show(comparison.rows, columns=list(_columns(comparison)))
        self.query_one(Prose).show(list(_notes(comparison)) or [Paragraph(_HOW, "dim")])
        self.on_table_moved()

    def _show_search(self, search: Search) -> None:
        comparison, best = search.comparison, search.best
        self._show(comparison)
        self._lay_out(attempts=True, table=search.needs_a_change)
        aim = f", so that {search.aim.in_words}" if search.aim else ""
        self._attempts.set_title(f"SIMULATED: {search.setting}{aim}")
        self._attempts.show(search.attempts, columns=list(attempt_columns(search)))
        if best:
            self._table.set_title(f"Today → {best.label}, {extent(comparison)}")
            self.call_after_refresh(self._attempts.move_to, best)
        trust = [fidelity(comparison.errors)] if comparison.errors else []
        trust += [f"Note: {remark}." for remark in comparison.remarks]
        self.query_one(Prose).show([*findings_of(search), *(Paragraph(t, "dim") for t in trust)])

    def _show_error(self, error: NegotopError) -> None:
        self._lay_out(attempts=False, table=True)
        self._table.show([])
        lead = Ink(f"{MARKS['fault']} ", "fault")
        self.query_one(Prose).show([Paragraph(str(error), "fault", lead)])
        self.on_table_moved()
