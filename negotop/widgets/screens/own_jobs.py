"""The caller's own clusters and DAGs, with what bare `why` and `when` say of them."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Footer

from negotop.model.tickets import OWN, JobList
from negotop.pipeline.desk import Case
from negotop.widgets.answer_panes import AnswerPanes
from negotop.widgets.screens.jobs import JobsScreen

if TYPE_CHECKING:
    from negotop.widgets.tickets import Tickets


class OwnJobs(JobsScreen):
    """It may be the first screen, so q quits."""

    BINDINGS = [Binding("q", "app.quit", "quit"), Binding("escape", "dismiss", "pool")]

    def __init__(self, tickets: "Tickets", case: Case) -> None:
        super().__init__(tickets, case, OWN, "Your jobs")
        self._panes = AnswerPanes()

    def compose(self) -> ComposeResult:
        yield self.table
        yield self._panes
        yield Footer(compact=True)

    def show_failure(self, text: str) -> None:
        self.table.show([])
        self._panes.show_failure(text)

    def show_list(self, jobs: JobList) -> None:
        super().show_list(jobs)
        self._panes.ask(self.case, OWN, "Why")

    def as_text(self) -> str:
        return f"{super().as_text()}\n\n{self._panes.as_text()}".strip()
