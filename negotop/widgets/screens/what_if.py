"""Edit a change, and see the pool with and without it side by side."""

from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Footer, Input
from textual.worker import get_current_worker

from negotop.errors import NegotopError
from negotop.model.summaries import Contrast
from negotop.pipeline.experiments import Experimenter
from negotop.widgets.canvas import Ink
from negotop.widgets.prose import Paragraph, Prose
from negotop.widgets.screens.overlay import Overlay
from negotop.widgets.table import Column, Table
from negotop.words import MARKS, count, number, short

_HOW = (
    "Type changes, separated by ; and press enter. KNOB=VALUE sets any knob. factor:NAME=N, "
    "floor:NAME=N and ceiling:NAME=N change a submitter; machines=+10 changes the pool's size."
)


def _after(row: Contrast, field: str) -> Ink:
    old, new = (getattr(tally, field) for tally in (row.before, row.after))
    if number(old) == number(new):
        return Ink(f"{number(new)}  ", "dim")
    arrow = "▲" if new > old else "▼"
    is_better = new < old if field == "waiting" else new > old
    return Ink(f"{number(new)} {arrow}", "good" if is_better else "warning")


def _pair(title: str, field: str, spare: int) -> list[Column[Contrast]]:
    def gain(row: Contrast) -> float:
        return float(getattr(row.after, field) - getattr(row.before, field))

    return [
        Column(
            title,
            8,
            lambda row: number(getattr(row.before, field)),
            right=True,
            spare=spare,
            grow=3,
        ),
        Column("after  ", 8, lambda row: _after(row, field), gain, right=True, spare=spare),
    ]


def _name(row: Contrast) -> Ink:
    return Ink("  " * row.depth + short(row.name), "strong" if row.is_group else "")


_COLUMNS: list[Column[Contrast]] = [
    Column("name", 20, _name, grow=14),
    *_pair("matches", "matched", 0),
    *_pair("in use", "usage", 0),
    *_pair("waiting", "waiting", 0),
    Column("outcome", 17, lambda row: row.before.outcome, spare=2),
    Column(
        "after",
        17,
        lambda r: Ink(r.after.outcome, "dim" if r.after.outcome == r.before.outcome else "strong"),
        spare=1,
    ),
]


class WhatIf(Overlay):
    AUTO_FOCUS = "#changes"

    def __init__(self, experimenter: Experimenter, cycles: int) -> None:
        super().__init__()
        self._experiment = experimenter.run
        self._changes = Input(
            "; ".join(experimenter.changes),
            "GROUP_ACCEPT_SURPLUS=true; factor:alice=100",
            id="changes",
        )
        self._cycles = Input(str(cycles), restrict=r"[0-9]{0,5}", id="cycles")
        self._table = Table(_COLUMNS, key=lambda row: row.name, id="comparison")

    def compose(self) -> ComposeResult:
        yield Horizontal(self._changes, self._cycles, id="question")
        yield self._table
        yield Prose([Paragraph(_HOW, "dim")], id="notes")
        yield Footer()

    def fill(self) -> None:
        self._changes.border_title, self._cycles.border_title = (
            Content("What if"),
            Content("cycles"),
        )
        self._table.set_title("SIMULATED")
        if self._changes.value:
            self.on_input_submitted()

    def on_input_submitted(self) -> None:
        changes = [change.strip() for change in self._changes.value.split(";") if change.strip()]
        self.query_one(Prose).show([Paragraph("Negotiating…", "dim")])
        self.run_worker(
            partial(self._run, changes, max(1, int(self._cycles.value or 1))),
            thread=True,
            exclusive=True,
        )

    def _run(self, changes: list[str], cycles: int) -> None:
        worker = get_current_worker()
        try:
            comparison = self._experiment(changes, cycles, lambda: worker.is_cancelled)
            rows = comparison.rows
            notes = [Paragraph(f"Note: {remark}.", "dim") for remark in comparison.remarks]
            notes = notes or [Paragraph(_HOW, "dim")]
            if not comparison.differs:
                notes.insert(0, Paragraph("The change makes no difference to this pool."))
        except NegotopError as error:
            rows, notes = [], [Paragraph(str(error), "fault", Ink(f"{MARKS['fault']} ", "fault"))]
        if not worker.is_cancelled:
            self.app.call_from_thread(self._show, rows, notes, cycles)

    def _show(self, rows: list[Contrast], notes: list[Paragraph], cycles: int) -> None:
        self._table.set_title(f"SIMULATED: before and after, over {count(cycles, 'cycle')}")
        self._table.show(rows)
        self.query_one(Prose).show(notes)
