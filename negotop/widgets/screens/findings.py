"""Every finding of a cycle, each a key away from its evidence; and the cycle's notes."""

from collections.abc import Callable, Sequence

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Footer

from negotop.model.codes import LEVELS
from negotop.model.concluded import Finding
from negotop.readable import MARKS, short
from negotop.widgets.canvas import Ink
from negotop.widgets.prose import Paragraph, Prose
from negotop.widgets.screens.overlay import Overlay
from negotop.widgets.table import Column, Table
from negotop.widgets.why import lasted, paragraph

_BULLET = Ink("• ", "dim")
_COLUMNS: list[Column[Finding]] = [
    Column(
        "",
        1,
        lambda f: Ink(MARKS[f.level], paragraph(f).lead.tone),
        lambda f: LEVELS.index(f.level),
    ),
    Column("finding", 18, lambda finding: finding.code, lambda finding: finding.code, grow=6),
    Column(
        "about",
        18,
        lambda f: short(f.subject or "the pool"),
        lambda finding: finding.subject,
        grow=16,
    ),
    Column("basis", 9, lambda finding: Ink(finding.basis, "dim"), lambda finding: finding.basis),
    Column("has held for", 20, lasted, lambda finding: finding.cycles, grow=8),
]


class Findings(Overlay):
    BINDINGS = [Binding("enter,e", "evidence", "evidence in the log")]

    def __init__(
        self,
        findings: Sequence[Finding],
        remarks: Sequence[str],
        show_evidence: Callable[[Finding], object],
    ) -> None:
        super().__init__()
        self._findings, self._show_evidence = findings, show_evidence
        self._notes = Prose([Paragraph(f"{each}.", lead=_BULLET) for each in remarks], "remarks")
        self._notes.display = bool(remarks)
        self._table = Table(
            _COLUMNS,
            key=lambda finding: (finding.code, finding.subject, finding.text),
            id="findings",
        )

    def compose(self) -> ComposeResult:
        yield self._table
        yield Prose(id="story")
        yield self._notes
        yield Footer(compact=True)

    def fill(self) -> None:
        self._table.set_title("Findings")
        self._notes.set_title("Notes")
        self._table.show(self._findings, "Nothing stands out in this cycle.")
        self.on_table_moved()

    def on_table_moved(self) -> None:
        finding = self._table.current
        if finding:
            self.query_one("#story", Prose).show(
                [
                    paragraph(finding),
                    *(Paragraph(line, "dim", Ink("  ")) for line in finding.evidence),
                ]
            )

    def action_evidence(self) -> None:
        finding = self._table.current
        if finding:
            self._show_evidence(finding)

    def on_table_opened(self) -> None:
        self.action_evidence()
