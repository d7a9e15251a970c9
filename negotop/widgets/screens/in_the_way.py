"""Every machine as it stands to one waiting job."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Footer

from negotop.model.capacity import Machine
from negotop.model.codes import Verdict
from negotop.model.tickets import MachineFit, MachineList
from negotop.pipeline.desk import Case
from negotop.readable import host
from negotop.widgets import machine_columns
from negotop.widgets.canvas import Ink
from negotop.widgets.errands import Errands, failure, under_way
from negotop.widgets.prose import Paragraph, Prose
from negotop.widgets.screens.machine import machine_paragraphs
from negotop.widgets.screens.ticket import TICKET_KEYS, TicketScreen
from negotop.widgets.table import Column, Table

if TYPE_CHECKING:
    from negotop.widgets.tickets import Tickets

# For the table; and what follows a machine's name, if no clause is at fault.
_VERDICTS = {
    Verdict.FITS: (Ink("has room", "good"), "has room for it now"),
    Verdict.BUSY: (Ink("busy"), "suits it and is busy"),
    Verdict.FITS_IF_DRAINED: (Ink("fits if drained"), "could run it if empty"),
    Verdict.DRAINING: (Ink("draining", "warning"), "suits it and is draining"),
    Verdict.OFFLINE: (Ink("offline", "warning"), "suits it and is offline"),
    Verdict.BROKEN: (Ink("broken", "fault"), "suits it and is broken"),
    Verdict.EXCLUDED: (Ink("kept from it", "warning"), "suits it, but is never offered to it"),
    Verdict.REFUSED: (Ink("refuses it", "warning"), "refuses it"),
    Verdict.NEVER_FITS: (Ink("never fits", "dim"), "does not suit it"),
}


def _of_the_machine(column: Column[Machine]) -> Column[MachineFit]:
    def lifted(read: Callable[[Machine], Any]) -> Callable[[MachineFit], Any]:
        return lambda fit: read(fit.machine)

    same: Column[Any] = column
    return replace(same, cell=lifted(column.cell), sort=column.sort and lifted(column.sort))


_COLUMNS: list[Column[MachineFit]] = [
    _of_the_machine(machine_columns.NAME),
    Column(
        "for this job",
        15,
        lambda fit: _VERDICTS[fit.verdict][0],
        lambda fit: list(_VERDICTS).index(fit.verdict),
    ),
    *map(_of_the_machine, machine_columns.FIGURES),
    _of_the_machine(replace(machine_columns.HOLDERS, width=20, spare=0)),
]


class InTheWay(TicketScreen):
    AUTO_FOCUS = "#machines"
    BINDINGS = [
        Binding("enter", "why", "why this machine"),
        Binding("m", "dismiss", show=False),
        *TICKET_KEYS,
    ]

    def __init__(self, tickets: "Tickets", case: Case, job: str) -> None:
        super().__init__(tickets, case)
        self._job = job
        self._heading = f"Machines for job {job}"
        self._table = Table(_COLUMNS, key=lambda fit: fit.machine.name, id="machines")
        self._why = Prose(id="machine")
        self._totals = ""
        self._errands = Errands(self, self._show_progress, self._show_failure)

    def compose(self) -> ComposeResult:
        yield self._table
        yield self._why
        yield Footer(compact=True)

    def fill(self) -> None:
        self._table.add_class("-driver")
        self._table.set_title(self._heading)
        self._why.set_title("Why")
        self._errands.begin(partial(self.case.machines, self._job), self._show)

    def on_unmount(self) -> None:
        self._errands.abandon()

    def _show_progress(self, text: str) -> None:
        self._why.show([under_way(text)])

    def _show_failure(self, text: str) -> None:
        self._table.show([])
        self._why.show([failure(text)])

    def _show(self, machines: MachineList) -> None:
        classes = Counter(_VERDICTS[fit.verdict][0].text for fit in machines.fits)
        self._totals = ", ".join(f"{number:,} {label}" for label, number in classes.items())
        self._heading = f"Machines for job {machines.job} · {machines.moment}"
        self._table.set_title(self._heading)
        self._table.show(machines.fits, "The pool has none.")
        self.on_table_moved()

    def on_table_moved(self) -> None:
        fit = self._table.current
        if not fit:
            self._why.show([])
            return
        predicate = fit.objection or _VERDICTS[fit.verdict][1]
        opening = Paragraph(f"{host(fit.machine.name)} {predicate}.", "strong")
        self._why.set_title(f"Why: {host(fit.machine.name)} · in all {self._totals}")
        self._why.show([opening, *machine_paragraphs(fit.machine)])

    def action_why(self) -> None:
        if self._table.current:
            self.tickets.answer(self._table.current.machine.name, self.case)

    def on_table_opened(self) -> None:
        self.action_why()

    def as_text(self) -> str:
        return f"{self._heading}\n{self._table.as_text()}" if self._table.rows else ""
